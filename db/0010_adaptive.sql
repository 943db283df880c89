-- Adaptive routing, and the SLs of paths along a credit loop. The layouts are those of
-- src/fabric/adaptive.h and src/fabric/tables.h.
ALTER TABLE stored_table_contents ADD COLUMN adaptive_info BLOB NOT NULL DEFAULT x'';
ALTER TABLE stored_table_contents ADD COLUMN lid_groups BLOB NOT NULL DEFAULT x'';
ALTER TABLE stored_table_contents ADD COLUMN port_groups BLOB NOT NULL DEFAULT x'';
ALTER TABLE stored_table_contents ADD COLUMN path_levels BLOB NOT NULL DEFAULT x'';
ALTER TABLE stored_tables ADD COLUMN group_state INTEGER NOT NULL DEFAULT 0;
