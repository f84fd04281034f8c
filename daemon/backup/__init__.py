"""One file with all that a replacement gateway needs: the site file, the files that it names, and the state."""
