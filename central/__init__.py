"""The same verifier for many stations, on RabbitMQ and MongoDB."""
