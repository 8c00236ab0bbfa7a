"""The centre under load and under faults, with the real RabbitMQ and MongoDB, all on this machine."""
