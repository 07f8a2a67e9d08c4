-- Linear Road: tolls, accident alerts and balances on expressways.
-- A vehicle reports every 30 seconds, so a range of 29 holds the latest report of each.

reports : {
    type : int; time : int; vid : int; speed : int; xway : int;
    lane : int; dir : int; seg : int; pos : int; qid : int
} stream from separated(",")
    sample
        ("0,0,1,30,0,0,0,10,53320,-1"), ("0,0,2,45,0,1,0,12,63400,-1"),
        ("0,30,1,30,0,1,0,10,54640,-1"), ("0,30,2,45,0,1,0,13,68700,-1"),
        ("2,30,2,-1,-1,-1,-1,-1,-1,7");

view positions = select vid, speed, xway, lane, dir, seg, pos from reports where type = 0;

-- Vehicles that have come into a segment, other than on its exit lane.
view entries = select istream(vid, xway, dir, seg) from positions[range 29] where lane != 4;

-- A vehicle has stopped if its last four reports are from one place. Two there are an accident.
view stopped = select vid, xway, dir, seg, lane, pos from positions[range 119]
    where speed = 0 and lane between 1 and 3
    group by vid, xway, dir, seg, lane, pos having count(*) >= 4;
view accidents = select distinct xway, dir, seg from stopped
    group by xway, dir, seg, lane, pos having count(*) >= 2;

-- An accident affects its own segment, and the four before it.
alerts = select rstream(e.vid, a.seg) from entries[now] e, accidents a
    where e.xway = a.xway and e.dir = a.dir and (a.seg - e.seg) * (1 - 2 * a.dir) between 0 and 4;

-- Each second is summed once, so the long window holds segments and not vehicles.
view traffic = select rstream(xway, dir, seg, count(*) as cars, sum(speed) as speeds)
    from positions[now] group by xway, dir, seg;
view slow = select xway, dir, seg from traffic[range 299]
    group by xway, dir, seg having sum(speeds) < 40 * sum(cars);
view crowded = select xway, dir, seg, sum(cars) as cars from traffic[range 29]
    group by xway, dir, seg having sum(cars) > 50;

view priced = select xway, dir, seg from slow
    except
    select s.xway, s.dir, s.seg from slow s, accidents a
    where s.xway = a.xway and s.dir = a.dir and (a.seg - s.seg) * (1 - 2 * a.dir) between 0 and 4;
view prices = select c.xway, c.dir, c.seg, 2 * (cars - 50) * (cars - 50) as toll
    from crowded c join priced p on c.xway = p.xway and c.dir = p.dir and c.seg = p.seg;

tolls = select rstream(vid, coalesce(toll, 0) as toll)
    from entries[now] e left join prices p on e.xway = p.xway and e.dir = p.dir and e.seg = p.seg;

view accounts = select vid, sum(toll) as balance from tolls where toll > 0 group by vid;
balances = select rstream(qid, coalesce(balance, 0) as balance)
    from reports[now] r left join accounts a on r.vid = a.vid where type = 2;
