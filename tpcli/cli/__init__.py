"""The command line. It parses, calls and prints; heavy imports wait until a command needs them."""
