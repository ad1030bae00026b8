PRAGMA application_id = 1128419938;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE actions (
	id INTEGER NOT NULL, 
	kind VARCHAR NOT NULL, 
	at VARCHAR NOT NULL, 
	source VARCHAR NOT NULL, 
	undone BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "actions" VALUES(1,'retain','2026-12-29T22:00:01+00:00','Python',0);
INSERT INTO "actions" VALUES(2,'retain','2026-12-29T22:00:01+00:00','Python',0);
CREATE TABLE cases (
	"id" TEXT NOT NULL, 
	"name" TEXT, 
	"born" TEXT, 
	"address" TEXT, 
	"city" TEXT, 
	"phone" TEXT, 
	"email" TEXT, 
	PRIMARY KEY ("id")
);
INSERT INTO "cases" VALUES('1','Margaret Okafor','1961-04-12','105 Juniper Ave','Larkmoor','419-555-0142','m.okafor@example.org');
INSERT INTO "cases" VALUES('2','Okafor, Margaret','1961-12-04','105 Juniper Avenue','Larkmoor','(419) 555-0142',NULL);
INSERT INTO "cases" VALUES('3','Dr. M. Okafor',NULL,'105 Juniper Ave.','Larkmoor',NULL,'M.Okafor@example.org');
INSERT INTO "cases" VALUES('4','Daniel Okafor','1989-09-30','105 Juniper Ave','Larkmoor','419-555-0142','dan.okafor@example.org');
INSERT INTO "cases" VALUES('5','Tomás Reyes','1975-01-23','12 N Main St Apt 4','Larkmoor','419-555-0177','treyes@example.com');
INSERT INTO "cases" VALUES('6','Tomas Reyes','1975-01-28','12 North Main Street #4','Larkmoor','4195550177',NULL);
INSERT INTO "cases" VALUES('7','Ilse Brandt','1990-06-02','8 Orchard Dr','Tansy Creek','419-555-0119','ilse@example.net');
INSERT INTO "cases" VALUES('8','Ilsa Brandt',NULL,'21 Orchard Dr','Tansy Creek',NULL,NULL);
INSERT INTO "cases" VALUES('9','Henry Walsh','1948-11-07','54 Saint Clair Blvd','Larkmoor','419-555-0163',NULL);
INSERT INTO "cases" VALUES('10','Henry Walsh','1983-03-15','208 W 3rd St','Larkmoor','419-555-0128','hwalsh@example.com');
INSERT INTO "cases" VALUES('11','Priya Nair','1995-08-19','19 Whitaker Ln','Tansy Creek','419-555-0151','priya.nair@example.org');
INSERT INTO "cases" VALUES('12','Priya Nair',NULL,NULL,'Tansy Creek',NULL,NULL);
INSERT INTO "cases" VALUES('13','Walter Quist','1957-02-26','733 Heron Point Rd','Larkmoor','419-555-0108','wq@example.net');
CREATE TABLE changes (
	revision INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	case_id VARCHAR
);
INSERT INTO "changes" VALUES(1,NULL);
CREATE TABLE decisions (
	id INTEGER NOT NULL, 
	action_id INTEGER NOT NULL, 
	"query" VARCHAR NOT NULL, 
	case_id VARCHAR, 
	"case" VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(action_id) REFERENCES actions (id)
);
INSERT INTO "decisions" VALUES(1,1,'{"address": "8 Orchard Dr", "born": "1990-06-02", "cbr_pair": "same", "city": "Tansy Creek", "email": "ilse@example.net", "id": "7", "name": "Ilse Brandt", "phone": "419-555-0119"}','8','{"address": "21 Orchard Dr", "city": "Tansy Creek", "id": "8", "name": "Ilsa Brandt"}');
INSERT INTO "decisions" VALUES(2,2,'{"address": "105 Juniper Ave", "born": "1961-04-12", "cbr_pair": "different", "city": "Larkmoor", "email": "m.okafor@example.org", "id": "1", "name": "Margaret Okafor", "phone": "419-555-0142"}','2','{"address": "105 Juniper Avenue", "born": "1961-12-04", "city": "Larkmoor", "id": "2", "name": "Okafor, Margaret", "phone": "(419) 555-0142"}');
CREATE TABLE derived (
	name VARCHAR NOT NULL, 
	part VARCHAR NOT NULL, 
	revision INTEGER NOT NULL, 
	checksum INTEGER NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (name, part)
);
CREATE TABLE editions (
	id INTEGER NOT NULL, 
	action_id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	moves BLOB NOT NULL, 
	cases BLOB, 
	rest VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(action_id) REFERENCES actions (id)
);
CREATE TABLE edits (
	id INTEGER NOT NULL, 
	action_id INTEGER NOT NULL, 
	case_id VARCHAR NOT NULL, 
	"before" VARCHAR, 
	"after" VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(action_id) REFERENCES actions (id)
);
CREATE TABLE layers (
	action_id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (action_id, name), 
	FOREIGN KEY(action_id) REFERENCES actions (id)
);
CREATE TABLE links (
	id INTEGER NOT NULL, 
	action_id INTEGER NOT NULL, 
	decision_id INTEGER NOT NULL, 
	"query" VARCHAR NOT NULL, 
	case_id VARCHAR, 
	"case" VARCHAR, 
	stale VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(action_id) REFERENCES actions (id), 
	FOREIGN KEY(decision_id) REFERENCES decisions (id)
);
CREATE TABLE rules (
	id INTEGER NOT NULL, 
	decision_id INTEGER NOT NULL, 
	kind VARCHAR NOT NULL, 
	scope VARCHAR NOT NULL, 
	typed VARCHAR NOT NULL, 
	meant VARCHAR NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(decision_id) REFERENCES decisions (id)
);
CREATE TABLE settings (
	name VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('schema','{"fields":{"name":{"type":"name","weight":2.0},"born":{"type":"birth_date","weight":2.0},"address":{"type":"address","weight":2.0},"city":{"type":"symbol","ignore_case":true},"phone":{"type":"phone","weight":2.0},"email":{"type":"email","weight":2.0}}}');
INSERT INTO "settings" VALUES('model','{"source":"the schema, with a confidence from how rare each agreement is"}');
INSERT INTO "settings" VALUES('choices','{"columns": {}, "spelling": {}, "source": "people.csv"}');
INSERT INTO "settings" VALUES('edition','e570d67d30d');
INSERT INTO "settings" VALUES('stamp','eb821c4c19cdaf3e');
CREATE INDEX ix_decisions_action_id ON decisions (action_id);
CREATE INDEX ix_edits_action_id ON edits (action_id);
CREATE INDEX ix_edits_case_id ON edits (case_id);
CREATE INDEX ix_rules_decision_id ON rules (decision_id);
CREATE INDEX counted_ids ON cases (CAST(id AS INTEGER));
CREATE TRIGGER log_insert AFTER INSERT ON cases BEGIN INSERT INTO changes (case_id) VALUES (new.id); END;
CREATE TRIGGER log_delete AFTER DELETE ON cases BEGIN INSERT INTO changes (case_id) VALUES (old.id); END;
CREATE TRIGGER log_update AFTER UPDATE ON cases BEGIN INSERT INTO changes (case_id) VALUES (old.id), (new.id); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',1);
COMMIT;
