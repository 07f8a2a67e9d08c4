from pointstamp.cli.main import program

program()
