from tpcli.cli import main

main(prog_name="tpcli")
