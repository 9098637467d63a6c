"""What `simnet` reads. Its weights fit these columns alone, so any change here needs new ones."""
