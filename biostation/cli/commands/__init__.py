"""Every module here has an `app`, whose commands join the command line."""
