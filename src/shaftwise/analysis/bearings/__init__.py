"""The envelope of a vibration, and the families of lines that a damaged bearing puts in it."""
