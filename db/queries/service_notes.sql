-- The changes to ports that nothing has undone, as far as the history knows.
SELECT id, guid, port, peer_guid, peer_port, time_us, name, peer_name, action, user, reason, undo
FROM stored_actions a INDEXED BY stored_standing_actions
WHERE action IN ('disable', 'speed') AND NOT lapsed AND result NOT IN ('failed', 'reverted')
	AND NOT EXISTS (
		SELECT 1 FROM stored_actions b
		WHERE b.guid = a.guid AND b.port = a.port AND b.id > a.id AND b.result <> 'failed'
			AND b.action IN (a.action, iif(a.action = 'disable', 'enable', NULL)))
ORDER BY id
