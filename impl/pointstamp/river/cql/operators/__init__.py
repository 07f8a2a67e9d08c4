"""What CQL's queries are made of. Each operator takes a period on every port, and gives one."""
