from unfool.cli import main

main(prog_name="unfool")
