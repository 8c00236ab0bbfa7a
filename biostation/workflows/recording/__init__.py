"""Making recordings, looking into them, and holding their sessions again."""
