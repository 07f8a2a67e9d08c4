"""Kafka topics as inputs and outputs. Only `client` needs confluent-kafka, which is an extra."""
