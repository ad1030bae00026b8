-- A base as format 1 stores it. Never change this file: later releases must open it as it is.
PRAGMA application_id = 1128419938;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE actions (
	id INTEGER NOT NULL, 
	kind VARCHAR NOT NULL, 
	at VARCHAR NOT NULL, 
	source VARCHAR NOT NULL, 
	undone BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "actions" VALUES(1,'retain','2026-12-26T07:36:31+00:00','Python',0);
CREATE TABLE cases (
	"id" TEXT NOT NULL, 
	"district" TEXT, 
	"area" FLOAT, 
	"rooms" FLOAT, 
	"condition" TEXT, 
	"balcony" BOOLEAN, 
	"built" FLOAT, 
	"rent" FLOAT, 
	PRIMARY KEY ("id")
);
INSERT INTO "cases" VALUES('F001','Old Town',71.0,3.0,'fair',0,1978.0,1090.0);
INSERT INTO "cases" VALUES('F002','Old Town',107.0,4.0,'new',0,2011.0,1800.0);
INSERT INTO "cases" VALUES('F003','Harbour',66.0,2.0,'good',1,2020.0,990.0);
INSERT INTO "cases" VALUES('F004','Old Town',76.0,2.0,'good',0,1979.0,1270.0);
INSERT INTO "cases" VALUES('F005','Northfield',114.0,4.0,'new',0,1995.0,1430.0);
INSERT INTO "cases" VALUES('F006','Northfield',60.0,2.0,'good',1,1943.0,770.0);
INSERT INTO "cases" VALUES('F007','Northfield',75.0,3.0,'new',1,2024.0,1020.0);
INSERT INTO "cases" VALUES('F008','Harbour',67.0,2.0,'good',0,2006.0,1010.0);
INSERT INTO "cases" VALUES('F009','Mill End',111.0,4.0,'good',1,1948.0,1080.0);
INSERT INTO "cases" VALUES('F010','Harbour',38.0,2.0,'fair',0,1948.0,590.0);
INSERT INTO "cases" VALUES('F011','Old Town',32.0,1.0,'good',1,1943.0,640.0);
INSERT INTO "cases" VALUES('F012','Old Town',107.0,4.0,'fair',1,1954.0,1540.0);
INSERT INTO "cases" VALUES('F013','Mill End',72.0,3.0,'good',1,NULL,790.0);
INSERT INTO "cases" VALUES('F014','Mill End',107.0,4.0,'new',1,1948.0,1220.0);
INSERT INTO "cases" VALUES('F015','Old Town',86.0,3.0,'new',0,1963.0,1590.0);
INSERT INTO "cases" VALUES('F016','Northfield',43.0,2.0,'new',1,1945.0,600.0);
INSERT INTO "cases" VALUES('F017','Mill End',101.0,3.0,'poor',0,1950.0,830.0);
INSERT INTO "cases" VALUES('F018','Mill End',34.0,1.0,'new',0,1989.0,440.0);
INSERT INTO "cases" VALUES('F019','Mill End',35.0,1.0,'fair',1,1941.0,440.0);
INSERT INTO "cases" VALUES('F020','Harbour',28.0,1.0,'good',0,1951.0,500.0);
INSERT INTO "cases" VALUES('F021','Northfield',107.0,4.0,'good',1,1920.0,1270.0);
INSERT INTO "cases" VALUES('F022','Old Town',43.0,1.0,'poor',0,1985.0,600.0);
INSERT INTO "cases" VALUES('F023','Mill End',68.0,2.0,'fair',1,1958.0,700.0);
INSERT INTO "cases" VALUES('F024','Northfield',82.0,3.0,'fair',0,1930.0,880.0);
INSERT INTO "cases" VALUES('F025','Harbour',33.0,1.0,'fair',0,2022.0,550.0);
INSERT INTO "cases" VALUES('F026','Old Town',75.0,2.0,'good',0,1973.0,1250.0);
INSERT INTO "cases" VALUES('F027','Mill End',30.0,1.0,'fair',0,NULL,350.0);
INSERT INTO "cases" VALUES('F028','Old Town',69.0,3.0,'fair',0,1979.0,1060.0);
INSERT INTO "cases" VALUES('F029','Old Town',112.0,4.0,'new',0,1960.0,1890.0);
INSERT INTO "cases" VALUES('F030','Old Town',88.0,3.0,'fair',0,1932.0,1280.0);
INSERT INTO "cases" VALUES('F031','Mill End',50.0,2.0,'new',1,NULL,670.0);
INSERT INTO "cases" VALUES('F032','Northfield',102.0,4.0,'fair',1,1987.0,1110.0);
INSERT INTO "cases" VALUES('F033','Harbour',41.0,2.0,'good',1,1992.0,700.0);
INSERT INTO "cases" VALUES('F034','Harbour',110.0,4.0,'fair',0,1967.0,1440.0);
INSERT INTO "cases" VALUES('F035','Mill End',72.0,2.0,'good',0,1972.0,800.0);
INSERT INTO "cases" VALUES('F036','Mill End',116.0,5.0,'good',0,1939.0,1070.0);
INSERT INTO "cases" VALUES('F037','Mill End',47.0,2.0,'fair',0,1976.0,470.0);
INSERT INTO "cases" VALUES('F038','Harbour',62.0,2.0,'good',1,2008.0,940.0);
INSERT INTO "cases" VALUES('F039','Northfield',113.0,4.0,'good',1,1954.0,1320.0);
INSERT INTO "cases" VALUES('F040','Northfield',89.0,3.0,'new',1,1981.0,1110.0);
INSERT INTO "cases" VALUES('F041','Harbour',81.0,3.0,'new',0,2003.0,1240.0);
INSERT INTO "cases" VALUES('F042','Old Town',79.0,2.0,'good',0,1950.0,1260.0);
INSERT INTO "cases" VALUES('F043','Old Town',55.0,2.0,'new',1,1943.0,1010.0);
INSERT INTO "cases" VALUES('F044','Old Town',60.0,2.0,'fair',1,2022.0,920.0);
INSERT INTO "cases" VALUES('F045','Old Town',43.0,1.0,'poor',0,1994.0,630.0);
INSERT INTO "cases" VALUES('F046','Old Town',70.0,2.0,'fair',1,2015.0,1060.0);
INSERT INTO "cases" VALUES('F047','Mill End',78.0,3.0,'fair',1,NULL,760.0);
INSERT INTO "cases" VALUES('F048','Northfield',40.0,2.0,'good',0,1977.0,530.0);
INSERT INTO "cases" VALUES('F049','Northfield',112.0,4.0,'good',0,2016.0,1270.0);
INSERT INTO "cases" VALUES('F050','Old Town',113.0,4.0,'good',1,1992.0,1800.0);
INSERT INTO "cases" VALUES('F051','Harbour',110.0,4.0,'good',0,2003.0,1540.0);
INSERT INTO "cases" VALUES('F052','Harbour',70.0,2.0,'good',0,1943.0,1040.0);
INSERT INTO "cases" VALUES('F053','Mill End',89.0,3.0,'fair',1,2016.0,840.0);
INSERT INTO "cases" VALUES('F054','Mill End',73.0,2.0,'poor',1,1981.0,680.0);
INSERT INTO "cases" VALUES('F055','Northfield',59.0,2.0,'good',0,1977.0,670.0);
INSERT INTO "cases" VALUES('F056','Northfield',91.0,3.0,'new',1,1934.0,1140.0);
INSERT INTO "cases" VALUES('F057','Old Town',51.0,2.0,'good',0,2015.0,900.0);
INSERT INTO "cases" VALUES('F058','Mill End',52.0,2.0,'good',1,1967.0,650.0);
INSERT INTO "cases" VALUES('F059','Northfield',31.0,1.0,'new',1,1960.0,480.0);
INSERT INTO "cases" VALUES('F060','Mill End',95.0,4.0,'good',1,1996.0,990.0);
INSERT INTO "cases" VALUES('F061','Harbour',109.0,4.0,'poor',0,1987.0,1260.0);
INSERT INTO "cases" VALUES('F062','Harbour',32.0,2.0,'new',0,1956.0,570.0);
INSERT INTO "cases" VALUES('F063','Harbour',45.0,2.0,'good',1,NULL,730.0);
INSERT INTO "cases" VALUES('F064','Mill End',96.0,3.0,'poor',1,2008.0,830.0);
INSERT INTO "cases" VALUES('F065','Harbour',38.0,2.0,'new',0,2014.0,750.0);
INSERT INTO "cases" VALUES('F066','Harbour',36.0,2.0,'new',1,1933.0,670.0);
INSERT INTO "cases" VALUES('F067','Old Town',80.0,3.0,'poor',1,2009.0,1180.0);
INSERT INTO "cases" VALUES('F068','Harbour',111.0,4.0,'good',1,1976.0,1660.0);
INSERT INTO "cases" VALUES('F069','Harbour',86.0,3.0,'new',0,1987.0,1330.0);
INSERT INTO "cases" VALUES('F070','Old Town',54.0,2.0,'fair',1,1940.0,900.0);
INSERT INTO "cases" VALUES('F071','Harbour',30.0,1.0,'fair',1,NULL,520.0);
INSERT INTO "cases" VALUES('F072','Mill End',51.0,2.0,'poor',1,2010.0,540.0);
INSERT INTO "cases" VALUES('F073','Old Town',58.0,2.0,'good',1,1948.0,1010.0);
INSERT INTO "cases" VALUES('F074','Harbour',49.0,2.0,'fair',1,2023.0,770.0);
INSERT INTO "cases" VALUES('F075','Northfield',63.0,3.0,'new',0,1982.0,810.0);
INSERT INTO "cases" VALUES('F076','Northfield',108.0,3.0,'new',1,1931.0,1380.0);
INSERT INTO "cases" VALUES('F077','Old Town',41.0,1.0,'poor',1,NULL,680.0);
INSERT INTO "cases" VALUES('F078','Northfield',53.0,2.0,'new',0,1964.0,710.0);
INSERT INTO "cases" VALUES('F079','Old Town',76.0,3.0,'fair',0,1957.0,1150.0);
INSERT INTO "cases" VALUES('F080','Mill End',98.0,4.0,'fair',0,2014.0,940.0);
INSERT INTO "cases" VALUES('F081','Mill End',98.0,4.0,'fair',1,1976.0,960.0);
INSERT INTO "cases" VALUES('F082','Northfield',49.0,2.0,'good',0,1982.0,580.0);
INSERT INTO "cases" VALUES('F083','Old Town',47.0,2.0,'fair',0,2008.0,740.0);
INSERT INTO "cases" VALUES('F084','Harbour',104.0,4.0,'new',0,1977.0,1590.0);
INSERT INTO "cases" VALUES('F085','Mill End',110.0,4.0,'fair',1,1933.0,1030.0);
INSERT INTO "cases" VALUES('F086','Mill End',38.0,2.0,'new',1,2002.0,550.0);
INSERT INTO "cases" VALUES('F087','Harbour',102.0,3.0,'new',1,1991.0,1560.0);
INSERT INTO "cases" VALUES('F088','Northfield',96.0,4.0,'good',0,NULL,1070.0);
INSERT INTO "cases" VALUES('F089','Old Town',104.0,3.0,'poor',0,1930.0,1390.0);
INSERT INTO "cases" VALUES('F090','Old Town',110.0,4.0,'good',0,2004.0,1780.0);
INSERT INTO "cases" VALUES('F091','Mill End',42.0,1.0,'fair',0,1934.0,440.0);
INSERT INTO "cases" VALUES('F092','Old Town',71.0,2.0,'fair',0,2014.0,1050.0);
INSERT INTO "cases" VALUES('F093','Northfield',82.0,3.0,'good',1,1927.0,960.0);
INSERT INTO "cases" VALUES('F094','Old Town',60.0,3.0,'fair',1,2014.0,990.0);
INSERT INTO "cases" VALUES('F095','Mill End',119.0,5.0,'good',1,1972.0,1150.0);
INSERT INTO "cases" VALUES('F096','Mill End',88.0,3.0,'new',0,1943.0,990.0);
INSERT INTO "cases" VALUES('F097','Old Town',31.0,1.0,'good',1,1925.0,620.0);
INSERT INTO "cases" VALUES('F098','Mill End',83.0,3.0,'poor',0,1938.0,740.0);
INSERT INTO "cases" VALUES('F099','Old Town',84.0,3.0,'fair',1,2017.0,1290.0);
INSERT INTO "cases" VALUES('F100','Mill End',109.0,4.0,'fair',1,1987.0,1010.0);
INSERT INTO "cases" VALUES('F101','Harbour',74.0,2.0,'new',1,1965.0,1240.0);
INSERT INTO "cases" VALUES('F102','Harbour',94.0,3.0,'poor',1,1941.0,1130.0);
INSERT INTO "cases" VALUES('F103','Old Town',28.0,1.0,'fair',0,2020.0,480.0);
INSERT INTO "cases" VALUES('F104','Mill End',51.0,2.0,'fair',1,1997.0,590.0);
INSERT INTO "cases" VALUES('F105','Old Town',85.0,3.0,'fair',1,1953.0,1280.0);
INSERT INTO "cases" VALUES('F106','Old Town',108.0,4.0,'new',1,1937.0,1910.0);
INSERT INTO "cases" VALUES('F107','Mill End',93.0,3.0,'good',1,NULL,1030.0);
INSERT INTO "cases" VALUES('F108','Old Town',86.0,4.0,'good',0,1997.0,1400.0);
INSERT INTO "cases" VALUES('F109','Mill End',75.0,2.0,'good',1,1990.0,870.0);
INSERT INTO "cases" VALUES('F110','Mill End',86.0,3.0,'fair',1,1993.0,890.0);
INSERT INTO "cases" VALUES('F111','Northfield',45.0,2.0,'good',1,1994.0,600.0);
INSERT INTO "cases" VALUES('F112','Old Town',90.0,3.0,'fair',0,1975.0,1310.0);
INSERT INTO "cases" VALUES('F113','Old Town',75.0,3.0,'poor',0,1977.0,1040.0);
INSERT INTO "cases" VALUES('F114','Harbour',111.0,4.0,'fair',0,1924.0,1540.0);
INSERT INTO "cases" VALUES('F115','Northfield',68.0,2.0,'good',0,1972.0,810.0);
INSERT INTO "cases" VALUES('F116','Harbour',53.0,2.0,'good',0,1935.0,810.0);
INSERT INTO "cases" VALUES('F117','Old Town',64.0,2.0,'new',0,1979.0,1140.0);
INSERT INTO "cases" VALUES('F118','Old Town',50.0,1.0,'fair',0,1942.0,820.0);
INSERT INTO "cases" VALUES('F119','Mill End',114.0,4.0,'fair',1,2000.0,1090.0);
INSERT INTO "cases" VALUES('F120','Harbour',46.0,2.0,'poor',0,1933.0,620.0);
INSERT INTO "cases" VALUES('1',NULL,300.0,9.0,NULL,NULL,NULL,9999.0);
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
INSERT INTO "decisions" VALUES(1,1,'{"area": 300.0, "rooms": 9.0}','1','{"area": 300.0, "id": "1", "rent": 9999.0, "rooms": 9.0}');
CREATE TABLE derived (
	name VARCHAR NOT NULL, 
	part VARCHAR NOT NULL, 
	revision INTEGER NOT NULL, 
	checksum INTEGER NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (name, part)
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
INSERT INTO "edits" VALUES(1,1,'1',NULL,'{"area": 300.0, "id": "1", "rent": 9999.0, "rooms": 9.0}');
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
INSERT INTO "settings" VALUES('schema','{"fields":{"district":{"type":"symbol","measure":{"equal":1.0,"value_difference":1.0}},"area":{"type":"number"},"rooms":{"type":"number"},"condition":{"type":"ordered","values":["poor","fair","good","new"]},"balcony":{"type":"boolean"},"built":{"type":"number"},"rent":{"type":"number"}},"target":"rent"}');
INSERT INTO "settings" VALUES('model','{"source":"leaving one case out","fields":{"district":{"weight":1.46336,"measure":{"equal":0.616141,"value_difference":0.383859}},"area":{"weight":2.040491,"measure":{"linear":1.0}},"rooms":{"weight":0.98001,"measure":{"linear":1.0}},"condition":{"weight":0.962922,"measure":{"linear":1.0}},"balcony":{"weight":0.129925,"measure":{"equal":1.0}},"built":{"weight":0.423292,"measure":{"linear":1.0},"missing":0.529082}},"joined":0.0,"blends":[{"share":4.0,"sharpness":15.431365637733412,"stiffness":0.3}]}');
INSERT INTO "settings" VALUES('stamp','172a6778a4758233');
CREATE INDEX ix_decisions_action_id ON decisions (action_id);
CREATE INDEX ix_edits_action_id ON edits (action_id);
CREATE INDEX ix_edits_case_id ON edits (case_id);
CREATE INDEX ix_rules_decision_id ON rules (decision_id);
CREATE INDEX counted_ids ON cases (CAST(id AS INTEGER));
CREATE TRIGGER log_insert AFTER INSERT ON cases BEGIN INSERT INTO changes (case_id) VALUES (new.id); END;
CREATE TRIGGER log_delete AFTER DELETE ON cases BEGIN INSERT INTO changes (case_id) VALUES (old.id); END;
CREATE TRIGGER log_update AFTER UPDATE ON cases BEGIN INSERT INTO changes (case_id) VALUES (old.id), (new.id); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('changes',2);
COMMIT;
