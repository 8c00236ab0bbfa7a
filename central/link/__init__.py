"""The station's end. It needs neither pika nor pymongo."""
