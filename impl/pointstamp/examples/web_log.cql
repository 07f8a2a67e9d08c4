-- The web-log analyser, as continuous queries on a log in the Common Log Format.

param delay = 1;  -- By how many seconds a line may be out of order.

logs : {origin : string; target : string; status : int; bytes : int} stream
    from common_log delay delay
    sample
        ('local - - [01/Nov/1994:00:58:00 -0700] "GET 7.gif HTTP/1.0" 404 -'),
        ('remote - - [01/Nov/1994:00:58:10 -0700] "GET 7.gif HTTP/1.0" 404 -'),
        ('cut short'),
        ('local - - [01/Nov/1994:00:58:09 -0700] "GET index.html HTTP/1.0" 200 1417'),
        ('local - - [01/Nov/1994:01:03:05 -0700] "GET 7.gif HTTP/1.0" 404 -');

-- Each origin's requests in the last five minutes, whenever their number changes.
hits : {origin : string; count : int} stream =
    select istream(origin, count(origin)) from logs[range 300] where origin != target;

-- On the hour, what each origin has fetched in it, unless that is just as in the hour before.
hourly = select istream(origin, count(distinct target) as targets, sum(bytes) as bytes)
    from logs[range 3599 slide 1 hour] group by origin;

-- The targets that have been missed three times within an hour, as they come and go.
broken = select target from logs[range 1 hour] where status = 404
    group by target having count(*) >= 3;
