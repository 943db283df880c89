-- The nodes of type ?3 by which fabric ?1, with topology ?2, is known. Those that it misses count,
-- since its last scan may have been cut off from them.
SELECT guid FROM stored_nodes WHERE topology = ?2 AND type = ?3
UNION
SELECT iif(is_peer, peer_guid, guid)
FROM stored_missing_links, (SELECT 0 AS is_peer UNION SELECT 1)
WHERE fabric = ?1 AND ended_scan IS NULL AND NOT retired AND ?3 = 2
	AND iif(is_peer, peer_type, type) = 2
