trades : {key : string; n : int} stream;
names : {key : string; name : string} relation;

@Parallel stats = select istream(key, count(*) as c, sum(n) as s, avg(n) as a, min(n) as least,
    max(n) as most, count(distinct n) as d) from trades[range 3] group by key;
halves = select istream(key, sum(n / 2.0) as h) from trades[range 3] group by key;
named = select istream(name, n) from trades[rows 2] left join names on trades.key = names.key;
pairs = select istream(recent.n as n, latest.n as m)
    from trades[range 3] recent, trades[partition by key rows 1] latest
    where recent.key = latest.key;
slid = select istream(key, n) from trades[range 2 slide 2];
quiet = istream(select distinct key from trades except select key from trades[range 1]);
