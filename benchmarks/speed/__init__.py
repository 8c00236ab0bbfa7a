"""Each module yields `races(data)`: one piece of work, done by us and by its peers."""
