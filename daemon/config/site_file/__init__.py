"""From a site file, with its profiles and point lists, to an `Installation`."""
