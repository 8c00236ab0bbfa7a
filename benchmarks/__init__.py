"""Speed beside the peers, and error rates on real recordings."""
