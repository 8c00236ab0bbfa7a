"""RabbitMQ and MongoDB from conda-forge. A trial and production differ only in the address that they listen on."""
