from unfool.cli import program

program()
