-- The newest ?2 scans since ?1, the oldest first.
SELECT v.scan, v.time, v.kind, v.fabric, v.source, v.verdict,
	count(CASE f.severity WHEN 'error' THEN 1 END),
	count(CASE f.severity WHEN 'warning' THEN 1 END),
	count(CASE WHEN f.severity <> 'info' AND f.since_us = s.time_us THEN 1 END), v.complete
FROM (SELECT id, time_us FROM stored_scans WHERE time_us >= ?1 ORDER BY id DESC LIMIT ?2) s
	JOIN scans v ON v.scan = s.id
	LEFT JOIN stored_findings f ON f.scan = s.id AND f.cause IS NULL AND f.state <> 'acknowledged'
GROUP BY s.id ORDER BY s.id
