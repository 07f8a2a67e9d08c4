"""All that talks to brokers, and so imports confluent-kafka."""
