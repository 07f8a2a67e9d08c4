import os

# Without the extras, these could not even be imported. `tox -e warp` runs them.
collect_ignore_glob = [] if os.environ.get("POINTSTAMP_TEST_WARP") else ["*"]
