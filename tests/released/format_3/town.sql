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
INSERT INTO "actions" VALUES(1,'retain','2026-12-29T21:59:56+00:00','d.csv',0);
INSERT INTO "actions" VALUES(2,'remove rule','2026-12-29T21:59:57+00:00','the page',0);
CREATE TABLE cases (
	"id" TEXT NOT NULL, 
	"number" TEXT, 
	"number_suffix" TEXT, 
	"predirectional" TEXT, 
	"street" TEXT, 
	"street_type" TEXT, 
	"postdirectional" TEXT, 
	"unit_type" TEXT, 
	"unit" TEXT, 
	"unit_suffix" TEXT, 
	"city" TEXT, 
	"state" TEXT, 
	"zip" TEXT, 
	"alt_city" TEXT, 
	"parcel" TEXT, 
	PRIMARY KEY ("id")
);
INSERT INTO "cases" VALUES('A001','2',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-343-76');
INSERT INTO "cases" VALUES('A002','4',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-657-17');
INSERT INTO "cases" VALUES('A003','6',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-478-78');
INSERT INTO "cases" VALUES('A004','10',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-585-81');
INSERT INTO "cases" VALUES('A005','12',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-694-09');
INSERT INTO "cases" VALUES('A006','12',NULL,'N','Main','St',NULL,'Apt','1',NULL,'Larkmoor','OH','45990',NULL,'P-720-02');
INSERT INTO "cases" VALUES('A007','12',NULL,'N','Main','St',NULL,'Apt','2',NULL,'Larkmoor','OH','45990',NULL,'P-957-61');
INSERT INTO "cases" VALUES('A008','12',NULL,'N','Main','St',NULL,'Apt','3',NULL,'Larkmoor','OH','45990',NULL,'P-365-71');
INSERT INTO "cases" VALUES('A009','12',NULL,'N','Main','St',NULL,'Apt','4',NULL,'Larkmoor','OH','45990',NULL,'P-339-25');
INSERT INTO "cases" VALUES('A010','14',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-834-61');
INSERT INTO "cases" VALUES('A011','20',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-653-71');
INSERT INTO "cases" VALUES('A012','24',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-587-51');
INSERT INTO "cases" VALUES('A013','31',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-754-20');
INSERT INTO "cases" VALUES('A014','35',NULL,'N','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-337-82');
INSERT INTO "cases" VALUES('A015','3',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-255-67');
INSERT INTO "cases" VALUES('A016','5',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-499-95');
INSERT INTO "cases" VALUES('A017','9',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-115-86');
INSERT INTO "cases" VALUES('A018','11',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-895-09');
INSERT INTO "cases" VALUES('A019','20',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-263-98');
INSERT INTO "cases" VALUES('A020','22',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-705-06');
INSERT INTO "cases" VALUES('A021','31',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-408-04');
INSERT INTO "cases" VALUES('A022','40',NULL,'S','Main','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-943-35');
INSERT INTO "cases" VALUES('A023','101',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-584-77');
INSERT INTO "cases" VALUES('A024','103',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-836-50');
INSERT INTO "cases" VALUES('A025','105',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-831-55');
INSERT INTO "cases" VALUES('A026','109',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-504-94');
INSERT INTO "cases" VALUES('A027','109','1/2',NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-920-74');
INSERT INTO "cases" VALUES('A028','113',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-555-18');
INSERT INTO "cases" VALUES('A029','120',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-999-47');
INSERT INTO "cases" VALUES('A030','124',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-199-05');
INSERT INTO "cases" VALUES('A031','1',NULL,NULL,'Juniper','Ct',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-239-64');
INSERT INTO "cases" VALUES('A032','2',NULL,NULL,'Juniper','Ct',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-322-34');
INSERT INTO "cases" VALUES('A033','3',NULL,NULL,'Juniper','Ct',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-788-56');
INSERT INTO "cases" VALUES('A034','4',NULL,NULL,'Juniper','Ct',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-897-81');
INSERT INTO "cases" VALUES('A035','200',NULL,'W','3rd','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-975-39');
INSERT INTO "cases" VALUES('A036','204',NULL,'W','3rd','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-531-65');
INSERT INTO "cases" VALUES('A037','208',NULL,'W','3rd','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-953-50');
INSERT INTO "cases" VALUES('A038','212',NULL,'W','3rd','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-687-45');
INSERT INTO "cases" VALUES('A039','216',NULL,'W','3rd','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-646-75');
INSERT INTO "cases" VALUES('A040','200',NULL,'W','4th','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-517-75');
INSERT INTO "cases" VALUES('A041','204',NULL,'W','4th','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-337-44');
INSERT INTO "cases" VALUES('A042','210',NULL,'W','4th','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-798-04');
INSERT INTO "cases" VALUES('A043','214',NULL,'W','4th','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-976-36');
INSERT INTO "cases" VALUES('A044','50',NULL,NULL,'Saint Clair','Blvd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-720-86');
INSERT INTO "cases" VALUES('A045','54',NULL,NULL,'Saint Clair','Blvd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-812-21');
INSERT INTO "cases" VALUES('A046','58',NULL,NULL,'Saint Clair','Blvd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-815-42');
INSERT INTO "cases" VALUES('A047','62','A',NULL,'Saint Clair','Blvd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-654-74');
INSERT INTO "cases" VALUES('A048','62','B',NULL,'Saint Clair','Blvd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-682-14');
INSERT INTO "cases" VALUES('A049','70',NULL,NULL,'Saint Clair','Blvd',NULL,'Apt','101',NULL,'Larkmoor','OH','45990',NULL,'P-830-84');
INSERT INTO "cases" VALUES('A050','70',NULL,NULL,'Saint Clair','Blvd',NULL,'Apt','102',NULL,'Larkmoor','OH','45990',NULL,'P-316-82');
INSERT INTO "cases" VALUES('A051','70',NULL,NULL,'Saint Clair','Blvd',NULL,'Apt','201',NULL,'Larkmoor','OH','45990',NULL,'P-951-74');
INSERT INTO "cases" VALUES('A052','70',NULL,NULL,'Saint Clair','Blvd',NULL,'Apt','202',NULL,'Larkmoor','OH','45990',NULL,'P-373-37');
INSERT INTO "cases" VALUES('A053','715',NULL,NULL,'Heron Point','Rd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-227-09');
INSERT INTO "cases" VALUES('A054','721',NULL,NULL,'Heron Point','Rd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-593-82');
INSERT INTO "cases" VALUES('A055','733',NULL,NULL,'Heron Point','Rd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-595-12');
INSERT INTO "cases" VALUES('A056','748',NULL,NULL,'Heron Point','Rd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-452-09');
INSERT INTO "cases" VALUES('A057','760',NULL,NULL,'Heron Point','Rd',NULL,NULL,NULL,NULL,'Larkmoor','OH','45991',NULL,'P-520-20');
INSERT INTO "cases" VALUES('A058','8',NULL,NULL,'North','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-120-38');
INSERT INTO "cases" VALUES('A059','16',NULL,NULL,'North','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-537-99');
INSERT INTO "cases" VALUES('A060','18',NULL,NULL,'North','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-525-16');
INSERT INTO "cases" VALUES('A061','26',NULL,NULL,'North','St',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,'P-145-78');
INSERT INTO "cases" VALUES('A062','17',NULL,NULL,'Whitaker','Ln',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-729-98');
INSERT INTO "cases" VALUES('A063','19',NULL,NULL,'Whitaker','Ln',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-146-49');
INSERT INTO "cases" VALUES('A064','23',NULL,NULL,'Whitaker','Ln',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-835-76');
INSERT INTO "cases" VALUES('A065','27',NULL,NULL,'Whitaker','Ln',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-438-71');
INSERT INTO "cases" VALUES('A066','29',NULL,NULL,'Whitaker','Ln',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-385-65');
INSERT INTO "cases" VALUES('A067','4410',NULL,NULL,'State Route 86',NULL,NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-341-05');
INSERT INTO "cases" VALUES('A068','4480',NULL,NULL,'State Route 86',NULL,NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-417-01');
INSERT INTO "cases" VALUES('A069','4522',NULL,NULL,'State Route 86',NULL,NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-178-14');
INSERT INTO "cases" VALUES('A070','6',NULL,NULL,'Orchard','Dr',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-714-69');
INSERT INTO "cases" VALUES('A071','8',NULL,NULL,'Orchard','Dr',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-132-26');
INSERT INTO "cases" VALUES('A072','12',NULL,NULL,'Orchard','Dr',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-517-38');
INSERT INTO "cases" VALUES('A073','15',NULL,NULL,'Orchard','Dr',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-725-34');
INSERT INTO "cases" VALUES('A074','21',NULL,NULL,'Orchard','Dr',NULL,NULL,NULL,NULL,'Tansy Creek','OH','45992',NULL,'P-259-89');
INSERT INTO "cases" VALUES('1','107',NULL,NULL,'Juniper','Ave',NULL,NULL,NULL,NULL,'Larkmoor','OH','45990',NULL,NULL);
CREATE TABLE changes (
	revision INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	case_id VARCHAR
);
INSERT INTO "changes" VALUES(1,NULL);
INSERT INTO "changes" VALUES(2,'1');
CREATE TABLE decisions (
	id INTEGER NOT NULL, 
	action_id INTEGER NOT NULL, 
	"query" VARCHAR NOT NULL, 
	case_id VARCHAR, 
	"case" VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(action_id) REFERENCES actions (id)
);
INSERT INTO "decisions" VALUES(1,1,'{"address": "721 Old Quarry Rd, Larkmoor"}','A054','{"city": "Larkmoor", "id": "A054", "number": "721", "parcel": "P-593-82", "state": "OH", "street": "Heron Point", "street_type": "Rd", "zip": "45991"}');
INSERT INTO "decisions" VALUES(2,1,'{"address": "23 Whitaker Ln, Dunmere"}','A064','{"city": "Tansy Creek", "id": "A064", "number": "23", "parcel": "P-835-76", "state": "OH", "street": "Whitaker", "street_type": "Ln", "zip": "45992"}');
INSERT INTO "decisions" VALUES(3,1,'{"address": "107 Juniper Ave"}','1','{"city": "Larkmoor", "id": "1", "number": "107", "state": "OH", "street": "Juniper", "street_type": "Ave", "zip": "45990"}');
INSERT INTO "decisions" VALUES(4,2,'{}',NULL,NULL);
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
INSERT INTO "edits" VALUES(1,1,'1',NULL,'{"city": "Larkmoor", "id": "1", "number": "107", "state": "OH", "street": "Juniper", "street_type": "Ave", "zip": "45990"}');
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
INSERT INTO "rules" VALUES(1,1,'street','LARKMOOR, OH','OLD QUARRY RD','HERON POINT RD');
INSERT INTO "rules" VALUES(2,2,'city','OH','DUNMERE','TANSY CREEK');
INSERT INTO "rules" VALUES(3,4,'removed street','LARKMOOR, OH','OLD QUARRY RD','HERON POINT RD');
CREATE TABLE settings (
	name VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('schema','{"fields":{"number":{"type":"symbol","weight":3.0,"ignore_case":true},"number_suffix":{"type":"symbol","ignore_case":true},"predirectional":{"type":"symbol","ignore_case":true},"street":{"type":"text","weight":4.0,"ignore_case":true},"street_type":{"type":"text","ignore_case":true},"postdirectional":{"type":"symbol","ignore_case":true},"unit_type":{"type":"symbol","weight":0.1,"ignore_case":true},"unit":{"type":"symbol","ignore_case":true},"unit_suffix":{"type":"symbol","ignore_case":true},"city":{"type":"text","weight":2.0,"ignore_case":true},"state":{"type":"symbol","ignore_case":true},"zip":{"type":"text"},"alt_city":{"type":"text","ignore_case":true}},"carried":["parcel"],"domain":"address"}');
INSERT INTO "settings" VALUES('model','{"source":"mistyped copies of the list''s own rows","fields":{"number":{"weight":6.017,"measure":{"equal":1.0}},"number_suffix":{"weight":6.017,"measure":{"equal":1.0}},"predirectional":{"weight":8.002,"measure":{"equal":1.0}},"street":{"weight":11.573,"measure":{"indel":1.0}},"street_type":{"weight":3.589,"measure":{"indel":1.0}},"postdirectional":{"weight":8.002,"measure":{"equal":1.0}},"unit_type":{"weight":0.1,"measure":{"equal":1.0}},"unit":{"weight":4.0,"measure":{"equal":1.0}},"unit_suffix":{"weight":4.0,"measure":{"equal":1.0}},"city":{"weight":9.0,"measure":{"indel":1.0}},"state":{"weight":8.0,"measure":{"equal":1.0}},"zip":{"weight":3.841,"measure":{"indel":1.0}},"alt_city":{"weight":4.0,"measure":{"indel":1.0}}},"domain":{"unlisted":11.573,"number_absent":6.017,"number_beyond":2.0,"number_respelled":0.7,"number_holds_unit":2.0,"number_joins_unit":0.7,"number_in_range":5.0,"number_range_end":2.0,"direction_missing":2.0,"direction_extra":3.999,"direction_moved":2.5,"direction_wrong":8.002,"direction_typo":1.5,"name_spacing":0.7,"name_typo":3.104,"name_typos":5.926,"name_far":9.0,"name_short":2.43,"name_initial":0.567,"name_sound":4.0,"name_plural":2.5,"name_shortened":5.0,"name_abbreviated":2.5,"name_title":2.5,"name_common_word":6.0,"name_other_word":7.966,"name_shares_word":10.0,"name_listed":1.5,"street_unlisted":7.0,"street_rivalled":0.0,"type_missing":2.0,"type_extra":2.5,"type_wrong":3.589,"type_typo":1.5,"modifier":4.5,"route_unsaid":0.5,"route_system":4.0,"route_wrong":6.0,"route_branch":6.0,"route_typo":2.0,"route_county":1.5,"unit_respelled":0.1,"unit_bare":2.0,"unit_letter":0.0,"unit_unverified":2.0,"unit_unknown":4.0,"unit_missing":2.0,"unit_several":0.7,"city_typo":2.0,"city_related":4.0,"city_by_zip":4.0,"city_unknown":7.0,"city_other":9.0,"city_learned":1.0,"city_outside":8.0,"urbanization_other":9.0,"state_wrong":8.0,"zip_wrong":3.841,"zip_foreign":4.0,"zip_learned":1.0,"retired":4.0,"stray_before":2.0,"stray_after":4.0,"stray_doubt":5.0,"outdone":3.156,"street_rule":1.0,"city_rule":1.0,"rule_suggests":3.5,"rule_rivalled":0.0}}');
INSERT INTO "settings" VALUES('choices','{"columns": {}, "spelling": {}, "source": "town.csv"}');
INSERT INTO "settings" VALUES('edition','e2d78b231f3');
INSERT INTO "settings" VALUES('stamp','30fee581d8ee6a55');
CREATE INDEX ix_decisions_action_id ON decisions (action_id);
CREATE INDEX ix_edits_case_id ON edits (case_id);
CREATE INDEX ix_edits_action_id ON edits (action_id);
CREATE INDEX ix_rules_decision_id ON rules (decision_id);
CREATE INDEX counted_ids ON cases (CAST(id AS INTEGER));
CREATE TRIGGER log_insert AFTER INSERT ON cases BEGIN INSERT INTO changes (case_id) VALUES (new.id); END;
CREATE TRIGGER log_delete AFTER DELETE ON cases BEGIN INSERT INTO changes (case_id) VALUES (old.id); END;
CREATE TRIGGER log_update AFTER UPDATE ON cases BEGIN INSERT INTO changes (case_id) VALUES (old.id), (new.id); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',2);
COMMIT;
