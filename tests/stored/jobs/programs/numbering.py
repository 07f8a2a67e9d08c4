"""The functions of ``numbering.brooklet``."""


def shout(item, port):
    return [(item[0].upper(),)]


def number(item, port, seen):
    (word,) = item
    seen[word] = seen.get(word, 0) + 1
    return [(word, seen[word])], seen


def place(item, port, count):
    return [(*item, count)], [1], count + 1


def total(item, port, count):
    return ([(count,)], 0) if port else ([], count + 1)
