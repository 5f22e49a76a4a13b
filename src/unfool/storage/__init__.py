"""Writing and opening what users keep. Nothing is lost, and nothing that is opened can run code."""
