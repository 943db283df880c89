-- The places whose problems since ?1 were raised by several runs, at most ?2 of them.
WITH alarms AS (
	-- A cable's ends may come in either order.
	SELECT *, min(guid || ':' || port, coalesce(peer_guid || ':' || peer_port, 'none'))
		|| iif(guid, '', name) AS place
	FROM stored_problems WHERE alarm_scans AND guid IS NOT NULL AND last_us >= ?1
), drops AS (
	SELECT guid, port, sum(link_downed) AS drops FROM stored_rises
	WHERE time_us >= ?1 AND link_downed AND NOT restarted GROUP BY guid, port
), offenders AS (
	-- The bare columns are those of the row with the one max().
	SELECT guid, name, port, peer_guid, peer_name, peer_port, max(last_us) AS last_us, place,
		count(DISTINCT alarm_scan) AS times, sum(alarm_scans) AS scans,
		replace(group_concat(DISTINCT check_name), ',', ' ') AS checks
	FROM alarms GROUP BY place HAVING scans > 1
), firsts AS (
	SELECT place, min(alarm_us) AS first_us FROM alarms GROUP BY place
)
SELECT printf('0x%016x', o.guid), name, o.port,
	iif(peer_guid IS NULL, NULL, printf('0x%016x', peer_guid)), peer_name, peer_port, times, scans,
	max(coalesce(near.drops, 0), coalesce(far.drops, 0)) AS dropped, checks,
	strftime('%Y-%m-%dT%H:%M:%SZ', first_us / 1000000, 'unixepoch'),
	strftime('%Y-%m-%dT%H:%M:%SZ', last_us / 1000000, 'unixepoch')
FROM offenders o JOIN firsts USING (place)
	LEFT JOIN drops near ON near.guid = o.guid AND near.port = o.port
	LEFT JOIN drops far ON far.guid = peer_guid AND far.port = peer_port
ORDER BY times DESC, dropped DESC, scans DESC, name, o.port
LIMIT ?2
