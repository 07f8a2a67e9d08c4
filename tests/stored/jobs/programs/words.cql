words : {word : string} stream;

extremes = select istream(min(word) as least, max(word) as most) from words[rows 3];
