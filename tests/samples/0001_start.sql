-- Written by the migration test, from a scripted story.
CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
CREATE TABLE rooms (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    -- The digest of the settings that open matters were last held against.
    settings TEXT NOT NULL
) STRICT;
CREATE TABLE matters (
    room TEXT NOT NULL REFERENCES rooms,
    id TEXT NOT NULL,
    -- How many ledger entries led to this state.
    version INTEGER NOT NULL,
    open INTEGER NOT NULL,
    row TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (room, id)
) STRICT;
CREATE INDEX open_matters ON matters (room) WHERE open;
CREATE TABLE ledger (
    room TEXT NOT NULL,
    matter TEXT NOT NULL,
    seq INTEGER NOT NULL,
    entry TEXT NOT NULL,
    state_hash TEXT NOT NULL,
    hash TEXT NOT NULL,
    seal TEXT NOT NULL,
    PRIMARY KEY (room, matter, seq),
    FOREIGN KEY (room, matter) REFERENCES matters
) STRICT;
CREATE VIEW facts AS
SELECT room, matter, seq, entry ->> 'at' AS at, entry ->> 'kind' AS kind,
       entry ->> '$.act.by.id' AS person, entry ->> '$.act.source' AS source,
       entry ->> '$.detail.revision' AS revision, entry ->> '$.detail.hash' AS hash,
       entry -> 'detail' AS detail
FROM ledger;
CREATE VIEW revisions AS
SELECT room, matter, at, revision, hash, detail ->> 'terms' AS terms
FROM facts WHERE kind = 'revision';
CREATE VIEW confirmations AS
SELECT room, matter, at, revision, hash, detail ->> 'seat' AS seat, person, source
FROM facts WHERE kind = 'confirmation';
CREATE VIEW candidates AS
SELECT room, matter, at, revision, hash, detail ->> 'commit' AS "commit", detail ->> 'base' AS base
FROM facts WHERE kind = 'candidate';
CREATE VIEW reviews AS
SELECT room, matter, at, revision, hash, detail ->> 'commit' AS "commit",
       detail ->> '$.review.verdict' AS verdict, detail -> 'review' AS review
FROM facts WHERE kind = 'review';
CREATE TABLE papers (
    room TEXT NOT NULL REFERENCES rooms,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    seal TEXT NOT NULL,
    PRIMARY KEY (room, key)
) STRICT;
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL REFERENCES rooms,
    person INTEGER NOT NULL,
    at INTEGER NOT NULL,
    line TEXT NOT NULL
) STRICT;
CREATE TABLE cursors (
    channel INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    latest INTEGER NOT NULL
) STRICT;
CREATE TABLE remarks (
    room TEXT NOT NULL REFERENCES rooms,
    id INTEGER NOT NULL,
    remark TEXT NOT NULL,
    PRIMARY KEY (room, id)
) STRICT;
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    room TEXT NOT NULL REFERENCES rooms,
    matter TEXT,
    job TEXT NOT NULL,
    not_before INTEGER
) STRICT;
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    room TEXT NOT NULL REFERENCES rooms,
    matter TEXT,
    job TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER,
    result TEXT CHECK (result IN ('done', 'paused', 'failed', 'superseded', 'over_budget')),
    -- Each agent's turn, and how many of their tokens count against budgets.
    usage TEXT NOT NULL DEFAULT '[]',
    tokens INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX attempts_of_matter ON attempts (room, matter);
CREATE INDEX attempts_by_end ON attempts (ended);
CREATE TABLE model_commands (person INTEGER NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX model_commands_of_person ON model_commands (person, at);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL REFERENCES rooms,
    created INTEGER NOT NULL,
    letter TEXT NOT NULL,
    -- How many of its parts have been posted.
    sent INTEGER NOT NULL DEFAULT 0,
    -- Why it can never be sent.
    parked TEXT
) STRICT;
CREATE TABLE posted (
    channel INTEGER NOT NULL,
    key TEXT NOT NULL,
    parts TEXT NOT NULL,
    PRIMARY KEY (channel, key)
) STRICT;
CREATE TABLE last_posts (
    place TEXT PRIMARY KEY,
    message INTEGER NOT NULL
) STRICT;
CREATE TABLE identifies (at INTEGER NOT NULL) STRICT;
INSERT INTO _sqlx_migrations VALUES (1, 'start', '2027-01-02 17:02:06', 1, X'C2FC69C87E72C6A4F87E8719173D45932CFF67F99B8840AD546077BD1AC602A9E539F2955F3A2BE0B85A504C9A45E815', 3818519);
INSERT INTO rooms VALUES ('workshop', 'delivery', 'bfb1607bac15abae468a2c45f2f3673d87c588b82a926dfade1708aaca5f06e6');
INSERT INTO matters VALUES ('workshop', 'T1', 10, 0, '{"id":"T1","title":"A greeting for visitors","phase":"accepted","open":false,"revision":1,"hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","signed":["client","operations"],"waiting_on":[],"waiting_on_people":[],"since":"2030-05-04T09:00:00Z","wake_at":null,"commit":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","repairs":0}', '{"id":"T1","wishes":[{"act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9002"},"text":"Greet visitors","uploads":[],"revision":1}],"briefs":[{"terms":"{\"attachments\":[],\"brief\":{\"objective\":\"A greeting for visitors.\",\"open_decisions\":[],\"out_of_scope\":[],\"replaces\":[],\"requirements\":[{\"examples\":[\"Ada gets: Hello, Ada\"],\"id\":\"R1\",\"owners\":[\"client\"],\"rule\":\"Visitors are greeted by name.\"}]},\"matter\":\"T1\",\"revision\":1,\"room\":\"workshop\",\"seats\":[\"client\",\"operations\"],\"source\":null}","signatures":{"client":{"digest":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","act":{"by":{"id":"2002","name":"Clara"},"at":"2030-05-04T09:00:00Z","source":"9003"}},"operations":{"digest":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","act":{"by":{"id":"2003","name":"Omar"},"at":"2030-05-04T09:00:00Z","source":"9004"}}},"objections":[]}],"drafting":false,"answers":[],"work":{"baseline_done":true,"next":null,"round":0,"repairs":0,"notes":[],"latest":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","candidate":{"commit":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","base":"1e4b9da8ae89afa975071e6d468c314ce9eb8b42","change":{"files":{"count":2,"first":[{"path":"greeting.py","added":2,"removed":0},{"path":"test_greeting.py","added":6,"removed":0}]},"added":8,"removed":0,"patch":{"digest":"80788933a990ec5778bd303342e550141be221b8676f0eff9d74a8e7ff3b8631","size":489},"ignored":[]},"coverage":[{"requirement":"R1","tests":["test_greets"],"why_untested":null}],"tests":{"key":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326","value":{"profile":"unittest","passed":1,"failed":0,"skipped":0,"problems":[],"cited":{"R1":["test_greeting.Greeting.test_greets"]},"checks_passed":0,"base_incomplete":false,"old_failures":{"count":0,"first":[]},"flaky":{"count":0,"first":[]},"removed":{"count":0,"first":[]},"now_skipped":{"count":0,"first":[]},"pass_on_base":{"count":0,"first":[]},"not_installed":{"count":0,"first":[]},"shown":[]}},"review":{"key":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326","value":{"verdict":"approve","summary":"It meets the brief.","findings":[{"requirement":"R1","met":true,"note":"It does."}],"defects":[]}},"packet":{"key":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326","value":{"handover":{"summary":"Visitors are greeted.","how_to_try":"Run the tests.","limitations":[]},"page":{"digest":"2a385f00ab922662c6903f954c7b5b55a3ba0eebf129b3e048b2e66d3d9a5588","size":6514},"zip":{"digest":"e836e8dd14788ad8f0bf6de1b30a7d064761533d543499942fee63b7c725260b","size":385},"base_moved":false}},"accepted":true},"packages":{"asked":null,"allowed":null,"installed":null}},"acceptances":[{"act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9005"},"brief":{"terms":"{\"attachments\":[],\"brief\":{\"objective\":\"A greeting for visitors.\",\"open_decisions\":[],\"out_of_scope\":[],\"replaces\":[],\"requirements\":[{\"examples\":[\"Ada gets: Hello, Ada\"],\"id\":\"R1\",\"owners\":[\"client\"],\"rule\":\"Visitors are greeted by name.\"}]},\"matter\":\"T1\",\"revision\":1,\"room\":\"workshop\",\"seats\":[\"client\",\"operations\"],\"source\":null}","signatures":{"client":{"digest":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","act":{"by":{"id":"2002","name":"Clara"},"at":"2030-05-04T09:00:00Z","source":"9003"}},"operations":{"digest":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","act":{"by":{"id":"2003","name":"Omar"},"at":"2030-05-04T09:00:00Z","source":"9004"}}},"objections":[]},"candidate":{"commit":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","base":"1e4b9da8ae89afa975071e6d468c314ce9eb8b42","change":{"files":{"count":2,"first":[{"path":"greeting.py","added":2,"removed":0},{"path":"test_greeting.py","added":6,"removed":0}]},"added":8,"removed":0,"patch":{"digest":"80788933a990ec5778bd303342e550141be221b8676f0eff9d74a8e7ff3b8631","size":489},"ignored":[]},"coverage":[{"requirement":"R1","tests":["test_greets"],"why_untested":null}],"tests":{"key":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326","value":{"profile":"unittest","passed":1,"failed":0,"skipped":0,"problems":[],"cited":{"R1":["test_greeting.Greeting.test_greets"]},"checks_passed":0,"base_incomplete":false,"old_failures":{"count":0,"first":[]},"flaky":{"count":0,"first":[]},"removed":{"count":0,"first":[]},"now_skipped":{"count":0,"first":[]},"pass_on_base":{"count":0,"first":[]},"not_installed":{"count":0,"first":[]},"shown":[]}},"review":{"key":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326","value":{"verdict":"approve","summary":"It meets the brief.","findings":[{"requirement":"R1","met":true,"note":"It does."}],"defects":[]}},"packet":{"key":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326","value":{"handover":{"summary":"Visitors are greeted.","how_to_try":"Run the tests.","limitations":[]},"page":{"digest":"2a385f00ab922662c6903f954c7b5b55a3ba0eebf129b3e048b2e66d3d9a5588","size":6514},"zip":{"digest":"e836e8dd14788ad8f0bf6de1b30a7d064761533d543499942fee63b7c725260b","size":385},"base_moved":false}},"accepted":false},"test_settings":"f93bd72811ab5def5a581d4956a38f4154929322d95f96699ed3dc1875bcd19b","packages":null}],"publishing":null,"hold":null,"pauses":0,"cancelled":false,"refreshed":false,"test_settings":"f93bd72811ab5def5a581d4956a38f4154929322d95f96699ed3dc1875bcd19b","wait":{"number":8,"since":"2030-05-04T09:00:00Z","reminded":false},"floor":{"restores":0,"revision":0,"requirement":0,"decision":0}}');
INSERT INTO matters VALUES ('workshop', 'T2', 4, 1, '{"id":"T2","title":"A greeting for visitors","phase":"awaiting_confirmation","open":true,"revision":1,"hash":"c88ca6bf771f6144ad186a11c5f2bb0fe3865b50bc36fee977e5905b24c06a55","signed":["client"],"waiting_on":["operations"],"waiting_on_people":["2003","2004"],"since":"2030-05-04T09:00:00Z","wake_at":"2030-05-05T09:00:00Z","commit":null,"repairs":0}', '{"id":"T2","wishes":[{"act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9006"},"text":"Wave too","uploads":[],"revision":1}],"briefs":[{"terms":"{\"attachments\":[],\"brief\":{\"objective\":\"A greeting for visitors.\",\"open_decisions\":[],\"out_of_scope\":[],\"replaces\":[],\"requirements\":[{\"examples\":[\"Ada gets: Hello, Ada\"],\"id\":\"R1\",\"owners\":[\"client\"],\"rule\":\"Visitors are greeted by name.\"}]},\"matter\":\"T2\",\"revision\":1,\"room\":\"workshop\",\"seats\":[\"client\",\"operations\"],\"source\":null}","signatures":{"client":{"digest":"c88ca6bf771f6144ad186a11c5f2bb0fe3865b50bc36fee977e5905b24c06a55","act":{"by":{"id":"2002","name":"Clara"},"at":"2030-05-04T09:00:00Z","source":"9007"}}},"objections":[]}],"drafting":false,"answers":[],"work":{"baseline_done":true,"next":null,"round":0,"repairs":0,"notes":[],"latest":null,"candidate":null,"packages":{"asked":null,"allowed":null,"installed":null}},"acceptances":[],"publishing":null,"hold":null,"pauses":0,"cancelled":false,"refreshed":false,"test_settings":"f93bd72811ab5def5a581d4956a38f4154929322d95f96699ed3dc1875bcd19b","wait":{"number":2,"since":"2030-05-04T09:00:00Z","reminded":false},"floor":{"restores":0,"revision":0,"requirement":0,"decision":0}}');
INSERT INTO matters VALUES ('workshop', 'T3', 1, 1, '{"id":"T3","title":"Say goodbye","phase":"planning","open":true,"revision":1,"hash":null,"signed":[],"waiting_on":[],"waiting_on_people":[],"since":"2030-05-04T09:00:00Z","wake_at":null,"commit":null,"repairs":0}', '{"id":"T3","wishes":[{"act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9008"},"text":"Say goodbye","uploads":[],"revision":1}],"briefs":[],"drafting":true,"answers":[],"work":{"baseline_done":false,"next":null,"round":0,"repairs":0,"notes":[],"latest":null,"candidate":null,"packages":{"asked":null,"allowed":null,"installed":null}},"acceptances":[],"publishing":null,"hold":null,"pauses":0,"cancelled":false,"refreshed":false,"test_settings":"f93bd72811ab5def5a581d4956a38f4154929322d95f96699ed3dc1875bcd19b","wait":{"number":1,"since":"2030-05-04T09:00:00Z","reminded":false},"floor":{"restores":0,"revision":0,"requirement":0,"decision":0}}');
INSERT INTO ledger VALUES ('workshop', 'T1', 1, '{"at":"2030-05-04T09:00:00Z","kind":"start","story":"Lena started the task: Greet visitors","act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9002"},"detail":{"text":"Greet visitors"}}', 'bc441dd1c7e4d9caa096199c5550b5165559e1bb8d1af8b9c693dc89a1e78bba', '23f985eafcd176bdfead3fbc099bae9e66e00d2e27332a25dd71fe6035509ddf', 'eb0fbdf8fa648bfa84ee5f8b9adcbcec1de498eaae34f69f58260c50e5d6f6da');
INSERT INTO ledger VALUES ('workshop', 'T1', 2, '{"at":"2030-05-04T09:00:00Z","kind":"revision","story":"v1 was drafted.","act":null,"detail":{"hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","revision":1,"terms":"{\"attachments\":[],\"brief\":{\"objective\":\"A greeting for visitors.\",\"open_decisions\":[],\"out_of_scope\":[],\"replaces\":[],\"requirements\":[{\"examples\":[\"Ada gets: Hello, Ada\"],\"id\":\"R1\",\"owners\":[\"client\"],\"rule\":\"Visitors are greeted by name.\"}]},\"matter\":\"T1\",\"revision\":1,\"room\":\"workshop\",\"seats\":[\"client\",\"operations\"],\"source\":null}"}}', 'f0a0e209898a53c1a8f61680726c20b217905470acf567a90059823c1baf7842', 'edc0d58d5592566e096c85c77e7ce95a198397e74adde779f0f225bd2ed229c8', '81db0df6791c7cb94a86026906a94a6aab0c9190df104c42a6493a0c975131bf');
INSERT INTO ledger VALUES ('workshop', 'T1', 3, '{"at":"2030-05-04T09:00:00Z","kind":"saved","story":"","act":null,"detail":null}', '5dfb1230a051886a004e0b5b1dc3a5aee657da355acd1efceeb335ae988602a6', '5d4d0e89c85f1c588711d513048238cd4cdd205eecbef7b790f84d634f720630', 'bab62afb10897f3b70ec3a3e629b3bb5122fc0430392e82548a6c0b10284db7f');
INSERT INTO ledger VALUES ('workshop', 'T1', 4, '{"at":"2030-05-04T09:00:00Z","kind":"confirmation","story":"Clara confirmed v1 for client.","act":{"by":{"id":"2002","name":"Clara"},"at":"2030-05-04T09:00:00Z","source":"9003"},"detail":{"hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","revision":1,"seat":"client"}}', '5be5eeebb38ea7f74eefb51e06af810d612ce574fc0f1239d87021c666c63c01', '3a716a888f723288f94e96da4d4a2ccc34e46f5fcf6b3ba160305234390ab772', '88b84398c7fa4b5025ac207d47eddbcef3f51aa63ec2073eb582f61e9f67fc3c');
INSERT INTO ledger VALUES ('workshop', 'T1', 5, '{"at":"2030-05-04T09:00:00Z","kind":"confirmation","story":"Omar confirmed v1 for operations.","act":{"by":{"id":"2003","name":"Omar"},"at":"2030-05-04T09:00:00Z","source":"9004"},"detail":{"hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","revision":1,"seat":"operations"}}', 'eaa0fdddd939d6e06e3ca8a835588bfb722eb12310d24182724316f57307aa34', '0323c9878a743800de7bcda4807b75ce77b4be8feb5c596ad1b2070f114ffc9a', '6a84d8996a6bd14ac216e8cc6a2cd2a10f186469f09158c3631b85a444e983f6');
INSERT INTO ledger VALUES ('workshop', 'T1', 6, '{"at":"2030-05-04T09:00:00Z","kind":"candidate","story":"The builder made commit 848b0aaf2f15.","act":null,"detail":{"base":"1e4b9da8ae89afa975071e6d468c314ce9eb8b42","commit":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","revision":1}}', 'aa153ac95f4b45438ff29f13498bf9192305a3c656c1e091722630215f7d2c40', '2b72d5f3f24cc684b8424a92da1562f07d4b816d6338c1337039d650bfdda57f', 'd092158042fea12470653a88225e14aa78f8fbbb536c91baa510fe384a468a8c');
INSERT INTO ledger VALUES ('workshop', 'T1', 7, '{"at":"2030-05-04T09:00:00Z","kind":"tests","story":"PactRoom ran the tests: 1 test passed.","act":null,"detail":{"commit":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","problems":[],"revision":1}}', 'ef5306c011a63313efff49c48cc87dafbda7ea3a76c100862da57f92d4c7116d', '75471c5a677065bc5da70412baafbe28cd273d0b5d61f9e4f1f8d6b898d80f3a', '3d87a28b61818a57be704d8ba5a2f0dd75d7e5fa1f96b5777080584708094d9f');
INSERT INTO ledger VALUES ('workshop', 'T1', 8, '{"at":"2030-05-04T09:00:00Z","kind":"review","story":"The reviewer approved.","act":null,"detail":{"commit":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","review":{"defects":[],"findings":[{"met":true,"note":"It does.","requirement":"R1"}],"summary":"It meets the brief.","verdict":"approve"},"revision":1}}', 'a7006cd60de6c54f6e5c42d3de1185fe46345077a9b1d6333fa2719736b638fa', 'f9ad7ee4e836686be7a69edec896d20ae63e0e73ad416ea430d987f75e1f6a43', '22eb7735646afd202c60c7381998347489fadb207c2a43fd766ddae1ed0750e5');
INSERT INTO ledger VALUES ('workshop', 'T1', 9, '{"at":"2030-05-04T09:00:00Z","kind":"offer","story":"The commit was offered to the lead.","act":null,"detail":null}', '7214ca75ec9da8c0d6afef5947b0cfe8c64bb0ad79c3f002eeaf5d6f2996dbf5', '38a174e663a3d367c2ef018e08f963f0d6064bb3125992684c96820c7661a4a0', 'c9f88216e7cad0906dd2e2cb73cc4b0d124bb1c250f8d9c20a2719744aa0c582');
INSERT INTO ledger VALUES ('workshop', 'T1', 10, '{"at":"2030-05-04T09:00:00Z","kind":"acceptance","story":"Lena accepted commit 848b0aaf2f15.","act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9005"},"detail":{"commit":"848b0aaf2f15c7413ae836da7537137c2ed2ceec","hash":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","revision":1}}', '09b0dda1c6fd948862505fb8ba37575a69f6afa2c93e7f080cc2d151a5634c97', '70f6e10bb0f547871fb90978df16811974ce6ceb4786c636da2145cd09655979', 'c6f1f26073855f7fefe5a19d56641dd1879d09ad9c385f1657dbb162297d2f42');
INSERT INTO ledger VALUES ('workshop', 'T2', 1, '{"at":"2030-05-04T09:00:00Z","kind":"start","story":"Lena started the task: Wave too","act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9006"},"detail":{"text":"Wave too"}}', 'fcfce870db2243f418e5f3d26b2e965ce9f0114a1d4f6045cd41c048cb0e5911', 'f05f94f06d6625ee8d9b8f20351a589fe6a287ac6134fb961742954332442b75', 'a6dd0465e1b3c008716a0e23b9c5847e094241e3b4e821d76c2c50e417790bfc');
INSERT INTO ledger VALUES ('workshop', 'T2', 2, '{"at":"2030-05-04T09:00:00Z","kind":"revision","story":"v1 was drafted.","act":null,"detail":{"hash":"c88ca6bf771f6144ad186a11c5f2bb0fe3865b50bc36fee977e5905b24c06a55","revision":1,"terms":"{\"attachments\":[],\"brief\":{\"objective\":\"A greeting for visitors.\",\"open_decisions\":[],\"out_of_scope\":[],\"replaces\":[],\"requirements\":[{\"examples\":[\"Ada gets: Hello, Ada\"],\"id\":\"R1\",\"owners\":[\"client\"],\"rule\":\"Visitors are greeted by name.\"}]},\"matter\":\"T2\",\"revision\":1,\"room\":\"workshop\",\"seats\":[\"client\",\"operations\"],\"source\":null}"}}', 'c33b45cf160a8537d9539467a9602e62b0e53c823d4967e9fac3fa7e9033b9dd', '726b1e66a81051c1835fe6d740b815c441c57e8d79740ae70a1e363b51606f26', 'bb6cd31620001480e241df8b7788955bbb0b11f6b63802d248eacca1ceb7fe84');
INSERT INTO ledger VALUES ('workshop', 'T2', 3, '{"at":"2030-05-04T09:00:00Z","kind":"saved","story":"","act":null,"detail":null}', '8fcf9aa09091ad06269e3b93453375c1d110f80c397c95df1533cff1f7c986de', '0b72678ec9f66ea1615c12a3a9a8c92bd58967e061590e8dcd66f6668ba92d5f', '0df1855b4a9d488beab13c83578cf16abf865cc2d17501d109fe31ace4305076');
INSERT INTO ledger VALUES ('workshop', 'T2', 4, '{"at":"2030-05-04T09:00:00Z","kind":"confirmation","story":"Clara confirmed v1 for client.","act":{"by":{"id":"2002","name":"Clara"},"at":"2030-05-04T09:00:00Z","source":"9007"},"detail":{"hash":"c88ca6bf771f6144ad186a11c5f2bb0fe3865b50bc36fee977e5905b24c06a55","revision":1,"seat":"client"}}', '9834c27301ce3b45ebfcb2925c320e5186e70bc8c8ef860da853b1854d835a8e', '808000196d2958bc0dde3a6a03f926d9a7bafa2aac9cb7970836ac4f847eae19', '82181ba9732fce9b5c693d33eea9e71436c8ed40fcfc9d0ef1a868730ca9d44a');
INSERT INTO ledger VALUES ('workshop', 'T3', 1, '{"at":"2030-05-04T09:00:00Z","kind":"start","story":"Lena started the task: Say goodbye","act":{"by":{"id":"2001","name":"Lena"},"at":"2030-05-04T09:00:00Z","source":"9008"},"detail":{"text":"Say goodbye"}}', '1f738300c8f6666eaaf36333ac4111f0cb512919eb046b8897f5726df861a452', '601588a9cfff6d28ef8f2304f3a839b2d331ae6a7804f98e54a043b63d58bbbf', 'fb002dd440ad1a3f9e7af1770590af0a7c22e2f50b1bc374765df436456d70f9');
INSERT INTO papers VALUES ('workshop', 'agreements/T1', '[{"task":"T1","requirement":"R1","rule":"Visitors are greeted by name.","owners":["client"],"signed":"2030-05-04T09:00:00Z","tests":["test_greeting.Greeting.test_greets"]}]', 'a512c0a18b56403d32f314dfedec6817010c22ce18fd704eedd4e3bb5b928195');
INSERT INTO papers VALUES ('workshop', 'head', '"848b0aaf2f15c7413ae836da7537137c2ed2ceec"', '9508054761248aeb0ccdb3e46477eb3d4bcf86f0ddfd57aacf4a13dfcdb7bf58');
INSERT INTO papers VALUES ('workshop', 'board', '["05a59981db584f31619ca9d700a951d1db3ee976fed7e0e94c4baabf8c1cca7d"]', 'c851d606595d50d022c65e8d4bc2cf21f534e7015315d8ead2ed4118d0069f3e');
INSERT INTO papers VALUES ('workshop', 'counters/T', '{"last":3,"restores":0}', 'f8d2ef649921c016f36671b1e1cb4679e9875c8c0a2840352c6276d4e8eaea14');
INSERT INTO inbox VALUES (9002, 'workshop', 2001, 1904115600000, 'start Greet visitors');
INSERT INTO inbox VALUES (9003, 'workshop', 2002, 1904115600000, 'confirm T1 v1 0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c');
INSERT INTO inbox VALUES (9004, 'workshop', 2003, 1904115600000, 'confirm T1 v1 0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c');
INSERT INTO inbox VALUES (9005, 'workshop', 2001, 1904115600000, 'accept T1 v1 0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c 848b0aaf2f15c7413ae836da7537137c2ed2ceec');
INSERT INTO inbox VALUES (9006, 'workshop', 2001, 1904115600000, 'start Wave too');
INSERT INTO inbox VALUES (9007, 'workshop', 2002, 1904115600000, 'confirm T2 v1 c88ca6bf771f6144ad186a11c5f2bb0fe3865b50bc36fee977e5905b24c06a55');
INSERT INTO inbox VALUES (9008, 'workshop', 2001, 1904115600000, 'start Say goodbye');
INSERT INTO cursors VALUES (1001, 9001, 9008);
INSERT INTO remarks VALUES ('workshop', 9001, '{"id":"9001","by":{"id":"2002","name":"Clara"},"text":"Visitors should feel welcome. It''s about the café''s name."}');
INSERT INTO remarks VALUES ('workshop', 9002, '{"id":"9002","by":{"id":"2001","name":"Lena"},"text":"start Greet visitors"}');
INSERT INTO remarks VALUES ('workshop', 9006, '{"id":"9006","by":{"id":"2001","name":"Lena"},"text":"start Wave too"}');
INSERT INTO remarks VALUES ('workshop', 9008, '{"id":"9008","by":{"id":"2001","name":"Lena"},"text":"start Say goodbye"}');
INSERT INTO jobs VALUES (13, 'workshop', 'T3', '{"step":["T3",{"plan":{"revision":1,"wishes":1}}]}', NULL);
INSERT INTO attempts VALUES (1, 'workshop', NULL, '{"move_refs":null}', 1904115600000, 1904115600000, 'done', '[]', 0);
INSERT INTO attempts VALUES (2, 'workshop', 'T1', '{"step":["T1",{"plan":{"revision":1,"wishes":1}}]}', 1904115600000, 1904115600000, 'done', '[{"role":"planner","runner":"script","model":null,"millis":0,"input_tokens":130,"cached_tokens":40,"output_tokens":10}]', 100);
INSERT INTO attempts VALUES (3, 'workshop', 'T1', '{"step":["T1","baseline"]}', 1904115600000, 1904115600000, 'done', '[]', 0);
INSERT INTO attempts VALUES (4, 'workshop', 'T1', '{"step":["T1",{"build":{"brief":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","round":0}}]}', 1904115600000, 1904115600000, 'done', '[{"role":"builder","runner":"script","model":null,"millis":0,"input_tokens":130,"cached_tokens":40,"output_tokens":10}]', 100);
INSERT INTO attempts VALUES (5, 'workshop', NULL, '{"move_refs":"T1"}', 1904115600000, 1904115600000, 'done', '[]', 0);
INSERT INTO attempts VALUES (6, 'workshop', 'T1', '{"step":["T1",{"test":{"brief":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","evidence":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326"}}]}', 1904115600000, 1904115600000, 'done', '[]', 0);
INSERT INTO attempts VALUES (7, 'workshop', 'T1', '{"step":["T1",{"review":{"brief":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","evidence":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326"}}]}', 1904115600000, 1904115600000, 'done', '[{"role":"reviewer","runner":"script","model":null,"millis":0,"input_tokens":130,"cached_tokens":40,"output_tokens":10}]', 100);
INSERT INTO attempts VALUES (8, 'workshop', 'T1', '{"step":["T1",{"prepare":{"brief":"0aa90d4026ce880a07bb91e8653e8dd061d70d0357f39a8342c0c2dfe930817c","evidence":"3dd6ebc86d560843e8abaa0842f50ebd3c1feccc025da42ea37b09ae86158326"}}]}', 1904115600000, 1904115600000, 'done', '[{"role":"steward","runner":"script","model":null,"millis":0,"input_tokens":130,"cached_tokens":40,"output_tokens":10}]', 100);
INSERT INTO attempts VALUES (9, 'workshop', NULL, '{"move_refs":"T1"}', 1904115600000, 1904115600000, 'done', '[]', 0);
INSERT INTO attempts VALUES (10, 'workshop', NULL, '{"receipt":["T1",1,0]}', 1904115600000, 1904115600000, 'done', '[]', 0);
INSERT INTO attempts VALUES (11, 'workshop', 'T2', '{"step":["T2",{"plan":{"revision":1,"wishes":1}}]}', 1904115600000, 1904115600000, 'done', '[{"role":"planner","runner":"script","model":null,"millis":0,"input_tokens":130,"cached_tokens":40,"output_tokens":10}]', 100);
INSERT INTO attempts VALUES (12, 'workshop', 'T2', '{"step":["T2","baseline"]}', 1904115600000, 1904115600000, 'done', '[]', 0);
INSERT INTO model_commands VALUES (2001, 1904115600000);
INSERT INTO model_commands VALUES (2001, 1904115600000);
INSERT INTO model_commands VALUES (2001, 1904115600000);
INSERT INTO outbox VALUES (49, 'workshop', 1904115600000, '{"to":{"channel":"1001","thread":null},"card":{"blocks":[{"line":[{"strong":"T3"},{"plain":" was started by "},{"person":"2001"},{"plain":":"}]},{"quote":"Say goodbye"},{"line":[{"plain":"⏳ "},{"strong":"Brief"},{"plain":" → Confirm → Build → Test → Review → Accept"}]},{"line":[{"plain":"The planner is drafting v1 of the brief."}]},{"small":[{"plain":"v1 · since "},{"relative":"2030-05-04T09:00:00Z"}]}],"buttons":[],"files":[],"ping":[],"single":true},"reply_to":"9008","live":{"key":"T3/status","presence":"shown"}}', 0, NULL);
INSERT INTO posted VALUES (1002, 'workshop/T1/thread', '[{"message":"2","shows":"2f35f03de0f7de44b35e2f9397f2824b24df13dcf2438677b0869aa3b8b08ef3"}]');
INSERT INTO posted VALUES (1001, 'T1/wait7', '[{"message":"16","shows":"adf0dbff96a7535bfcda95f3a6a979ae8ef4dd5f8dfeaed77c00ac74a7295566"}]');
INSERT INTO posted VALUES (1001, 'T1/status', '[{"message":"1","shows":"c1d3db4d74e42bd99978d674a8c25318b94e9268020bfd115f1935396296131a"}]');
INSERT INTO posted VALUES (1001, 'T1/v1', '[{"message":"6","shows":"191358ab1d12a08df31eab678e7799171c9a244da47ab5ff79727cbcda8db1a8"}]');
INSERT INTO posted VALUES (1002, 'workshop/T2/thread', '[{"message":"20","shows":"68dc60bc9f0374cacc032fcb493e5212bd9cd257561f7561dc7752e3550b8b72"}]');
INSERT INTO posted VALUES (1001, 'T2/status', '[{"message":"19","shows":"3d158c2ec8ba8b404fa8108e0fda263fc258957c4c10d9d6da23d49cfc3a1ee8"}]');
INSERT INTO posted VALUES (1001, 'T2/v1', '[{"message":"23","shows":"7eb0f1a784abcae1cc409dc681c98aab3435c591c50c0cdaad5ca01269d03cf9"}]');
INSERT INTO posted VALUES (1001, 'board/0', '[{"message":"4","shows":"18c73a1a140e2cbee278688e49c4e8e3ef0aae86afd89fdfa317be147996a8d1"}]');
INSERT INTO last_posts VALUES ('1002/workshop/T1/thread', 15);
INSERT INTO last_posts VALUES ('1002/workshop/T2/thread', 22);
INSERT INTO last_posts VALUES ('1001', 24);
INSERT INTO identifies VALUES (1904115600000);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('jobs', 13);
INSERT INTO sqlite_sequence VALUES ('attempts', 12);
