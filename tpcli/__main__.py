from tpcli.cli.main import run

run()
