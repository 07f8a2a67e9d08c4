"""A data set that is open for reading."""


class Database:
    pass
