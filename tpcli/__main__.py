from tpcli.cli import run

run()
