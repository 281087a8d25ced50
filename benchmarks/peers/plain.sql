-- The estate as one would lay it out for PostGraphile or for SQL by hand. An alert repeats its
-- entity's source and tag, and each filter has an index in page order, so that no page needs a sort.
CREATE TABLE data_sources (id integer NOT NULL, name text NOT NULL);
CREATE TABLE entities (
    id integer NOT NULL, oddrn text NOT NULL, data_source_id integer, name text NOT NULL,
    owner text, tag text
);
CREATE TABLE edges (source integer NOT NULL, target integer NOT NULL);
CREATE TABLE alerts (
    id integer NOT NULL, version integer NOT NULL, type text NOT NULL, status text NOT NULL,
    severity text NOT NULL, summary text NOT NULL, opened_at timestamptz NOT NULL,
    last_occurred_at timestamptz NOT NULL, status_updated_at timestamptz NOT NULL,
    occurrence_count integer NOT NULL, entity_id integer NOT NULL, source text, tag text
);

-- Once the rows are in
ALTER TABLE data_sources ADD PRIMARY KEY (id);
ALTER TABLE entities ADD PRIMARY KEY (id), ADD FOREIGN KEY (data_source_id) REFERENCES data_sources;
ALTER TABLE edges ADD PRIMARY KEY (source, target);
ALTER TABLE alerts ADD PRIMARY KEY (id), ADD FOREIGN KEY (entity_id) REFERENCES entities;
CREATE INDEX ON entities (owner) INCLUDE (id);
CREATE INDEX ON edges (target, source);
CREATE INDEX ON alerts (last_occurred_at, id);
CREATE INDEX ON alerts (status, last_occurred_at, id) INCLUDE (entity_id);
CREATE INDEX ON alerts (status, type, last_occurred_at, id) INCLUDE (entity_id);
CREATE INDEX ON alerts (status, source, last_occurred_at, id) INCLUDE (entity_id);
CREATE INDEX ON alerts (status, tag, last_occurred_at, id) INCLUDE (entity_id);
-- These are narrow, and so the quickest to count.
CREATE INDEX ON alerts (status, type);
CREATE INDEX ON alerts (status, entity_id);
CREATE SEQUENCE new_ids AS integer START 1000000000;
ALTER DATABASE postgres SET jit = off;
ALTER DATABASE postgres SET work_mem = '64MB';
ALTER DATABASE postgres SET timezone = 'UTC';
