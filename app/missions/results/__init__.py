"""From a finished map to a result folder, for a scan, a Go to and an import alike."""
