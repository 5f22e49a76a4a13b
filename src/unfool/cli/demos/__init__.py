"""One module per demo, holding `run(folder)`."""
