from pointstamp.cli.main import main

main(prog_name="pointstamp")
