-- What happened since ?1 to the ports in temp.spots. temp.chosen has their peers too.
WITH runs AS (
	SELECT s.id AS scan, s.topology, s.time_us, s.kind FROM stored_scans s
	WHERE NOT s.cut_short
), links AS (
	SELECT p.topology, p.guid, p.port, l.width, l.speed, l.peer_node AS far, l.peer_port AS far_port
	FROM spots p JOIN stored_links l USING (topology, node, port)
	UNION ALL
	SELECT p.topology, p.guid, p.port, l.width, l.speed, l.node, l.port
	FROM stored_links l JOIN spots p
		ON p.topology = l.topology AND p.node = l.peer_node AND p.port = l.peer_port
	WHERE l.topology IN (SELECT topology FROM spots)
), states AS (
	SELECT p.topology, p.guid, p.port, 'link' AS event,
		iif(far IS NULL, 'no link', printf('%s %s to %s port %d (0x%016x)', width, speed, n.name,
			far_port, n.guid)) AS detail
	FROM spots p LEFT JOIN links l USING (topology, guid, port)
		LEFT JOIN stored_nodes n ON n.topology = p.topology AND n.node = far
	WHERE p.port
	UNION ALL
	SELECT p.topology, p.guid, p.port, 'lid', q.lid
	FROM spots p JOIN stored_ports q USING (topology, node, port) WHERE q.lid
	UNION ALL
	SELECT p.topology, p.guid, 0, 'firmware', n.firmware
	FROM spots p JOIN stored_nodes n USING (topology, node)
	WHERE NOT p.port AND n.firmware IS NOT NULL
), changes AS (
	SELECT time_us, scan, guid, port, event, detail,
		lag(detail) OVER (PARTITION BY guid, port, event ORDER BY time_us, scan) AS before
	FROM runs JOIN states USING (topology) WHERE kind <> 'probe'
), alarms AS (
	SELECT x.*, c.guid AS own_guid, c.port AS own_port
	FROM stored_problems x JOIN chosen c ON c.own_index IS NOT NULL AND (
		c.guid = x.guid AND c.port = x.port OR c.guid = x.peer_guid AND c.port = x.peer_port)
	WHERE alarm_scan IS NOT NULL
), events AS (
	SELECT time_us, scan, guid, port, 1 AS rank, event, detail FROM changes
	WHERE iif(before IS NULL, detail <> 'no link', before <> detail)
	UNION ALL
	SELECT x.time_us, r.scan, guid, port, 2,
		iif(restarted, 'restart', 'rise'), substr(
		iif(symbol_errors, ', +' || symbol_errors || ' symbol_errors', '') ||
		iif(link_error_recovery, ', +' || link_error_recovery || ' link_error_recovery', '') ||
		iif(link_downed, ', +' || link_downed || ' link_downed', '') ||
		iif(rcv_errors, ', +' || rcv_errors || ' rcv_errors', '') ||
		iif(rcv_remote_physical_errors,
			', +' || rcv_remote_physical_errors || ' rcv_remote_physical_errors', '') ||
		iif(rcv_switch_relay_errors, ', +' || rcv_switch_relay_errors || ' rcv_switch_relay_errors', '') ||
		iif(xmit_discards, ', +' || xmit_discards || ' xmit_discards', '') ||
		iif(xmit_constraint_errors, ', +' || xmit_constraint_errors || ' xmit_constraint_errors', '') ||
		iif(rcv_constraint_errors, ', +' || rcv_constraint_errors || ' rcv_constraint_errors', '') ||
		iif(local_link_integrity_errors,
			', +' || local_link_integrity_errors || ' local_link_integrity_errors', '') ||
		iif(excessive_buffer_overruns,
			', +' || excessive_buffer_overruns || ' excessive_buffer_overruns', '') ||
		iif(vl15_dropped, ', +' || vl15_dropped || ' vl15_dropped', '') ||
		iif(qp1_dropped, ', +' || qp1_dropped || ' qp1_dropped', ''), 3)
	FROM stored_rises x JOIN chosen USING (guid, port)
		LEFT JOIN (SELECT time_us, max(scan) AS scan FROM runs GROUP BY time_us) r USING (time_us)
	UNION ALL
	SELECT time_us, NULL, guid, port, 0, action, iif(action = 'clear', 'by ' || user,
		printf('by %s: %s (%s -> %s)', user, result, state_before, coalesce(state_after, 'unknown')))
		|| coalesce('; ' || reason, '')
	FROM stored_actions JOIN chosen USING (guid, port) WHERE action <> 'retire'
	UNION ALL
	SELECT alarm_us, alarm_scan, own_guid, own_port, 3, alarm_severity,
		check_name || ': ' || alarm_message
	FROM alarms
	UNION ALL
	SELECT closed_us, closed_scan, own_guid, own_port, 4,
		iif(retirement IS NULL, 'cleared', 'retired'), check_name || coalesce(': ' || retirement, '')
	FROM alarms WHERE closed_us IS NOT NULL
)
SELECT strftime('%Y-%m-%dT%H:%M:%SZ', time_us / 1000000, 'unixepoch'), scan, printf('0x%016x', guid),
	(SELECT name FROM chosen c WHERE c.guid = e.guid), port, event, CAST(detail AS TEXT)
FROM events e WHERE time_us >= ?1 ORDER BY time_us, rank, guid, port, event
