SELECT pg_catalog.set_config('search_path', '', false);
CREATE SCHEMA host_shim;
CREATE TEXT SEARCH DICTIONARY host_shim.stems (
    TEMPLATE = pg_catalog.snowball,
    language = 'english' );
CREATE TEXT SEARCH CONFIGURATION host_shim.words (
    PARSER = pg_catalog."default" );
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR asciiword WITH host_shim.stems;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR word WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR numword WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR email WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR url WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR host WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR sfloat WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR version WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR hword_numpart WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR hword_part WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR hword_asciipart WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR numhword WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR asciihword WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR hword WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR url_path WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR file WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR "float" WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR "int" WITH simple;
ALTER TEXT SEARCH CONFIGURATION host_shim.words
    ADD MAPPING FOR uint WITH simple;
CREATE TABLE host_shim.events (
    session text NOT NULL,
    type text NOT NULL,
    seq bigint NOT NULL,
    "time" bigint NOT NULL,
    data text NOT NULL,
    ignorable boolean NOT NULL
);
CREATE TABLE host_shim.files (
    session text NOT NULL,
    digest text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE host_shim.format (
    version integer
);
CREATE TABLE host_shim.sessions (
    id text NOT NULL,
    workspace text NOT NULL,
    parent text,
    created bigint NOT NULL,
    updated bigint NOT NULL,
    events bigint DEFAULT 0 NOT NULL,
    opening text DEFAULT ''::text NOT NULL,
    title text DEFAULT ''::text NOT NULL,
    starred boolean DEFAULT false NOT NULL,
    owner text,
    owner_key bigint
);
CREATE TABLE host_shim.terms (
    key bigint NOT NULL,
    session text NOT NULL,
    seq bigint NOT NULL,
    "time" bigint NOT NULL,
    terms tsvector NOT NULL
);
ALTER TABLE host_shim.terms ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME host_shim.terms_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO host_shim.events VALUES ('talk', 'voice/file-held', 0, 1800000000000, '{"file":{"digest":"2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824","name":"notes.txt","mediaType":"text/plain","size":5}}', false);
INSERT INTO host_shim.events VALUES ('talk', 'session/labelled', 1, 1800000000000, '{"title":"Marzipan 杏仁糖","starred":true}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 2, 1800000000000, '{"utteranceId":"hear-38c48aae7b4a","role":"user","via":"hands-free"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 3, 1800000000000, '{"utteranceId":"hear-38c48aae7b4a","role":"user","text":"Run the marzipan tests.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/routed', 4, 1800000000000, '{"action":"delegate","source":"local","reason":"an instruction about the project","utteranceId":"hear-38c48aae7b4a"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/request-held', 5, 1800000000000, '{"utteranceId":"hear-38c48aae7b4a","text":"Run the marzipan tests.","decision":{"action":"delegate","source":"local","reason":"an instruction about the project"}}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 6, 1800000000000, '{"utteranceId":"say-f6c5cc5b074c","role":"assistant","kind":"acknowledgement"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 7, 1800000000000, '{"utteranceId":"say-f6c5cc5b074c","sentences":["On it."]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/audio-kept', 8, 1800000000000, '{"utteranceId":"hear-38c48aae7b4a","file":{"digest":"579b098c4562b44a219bff22e5051800a0eb2d0fecee1bc57e924242a67691b6","name":"hear-38c48aae7b4a.wav","mediaType":"audio/wav","size":108}}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/turn-timed', 9, 1800000000000, '{"utteranceId":"hear-38c48aae7b4a","speechEnd":1800000000000,"transcript":1800000000000,"decision":1800000000000,"audioSent":1800000000000,"audioPlayed":1800000000000}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 10, 1800000000000, '{"utteranceId":"say-f6c5cc5b074c","sentence":0}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 11, 1800000000000, '{"utteranceId":"say-f6c5cc5b074c","role":"assistant","text":"On it.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/request-settled', 12, 1800000001700, '{"utteranceId":"hear-38c48aae7b4a","outcome":"sent"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/agent-binding-state', 13, 1800000001700, '{"taskSessionId":"work-db375ed4fe64","options":{"workspace":"/bills","preset":"scripted","cwd":null,"provider":null,"model":null,"permissionMode":null,"effort":null},"continuous":true}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-delegated', 14, 1800000001700, '{"taskId":"task-ad7a2e53bd65","taskSessionId":"work-db375ed4fe64","input":"Run the marzipan tests.","title":"Run the marzipan tests","files":[{"digest":"2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824","name":"notes.txt","mediaType":"text/plain","size":5}]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-observation', 15, 1800000001700, '{"taskId":"task-ad7a2e53bd65","status":"queued"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-observation', 16, 1800000001700, '{"taskId":"task-ad7a2e53bd65","status":"running"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-observation', 17, 1800000002000, '{"taskId":"task-ad7a2e53bd65","status":"running","type":"progress","detail":"Running them.","utteranceId":"say-daa21f75c2bd"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 18, 1800000002000, '{"utteranceId":"say-daa21f75c2bd","role":"assistant","kind":"report","taskId":"task-ad7a2e53bd65"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 19, 1800000002000, '{"utteranceId":"say-daa21f75c2bd","sentences":["Running them."]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 20, 1800000002000, '{"utteranceId":"say-daa21f75c2bd","sentence":0}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 21, 1800000002000, '{"utteranceId":"say-daa21f75c2bd","role":"assistant","text":"Running them.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/action-gated', 22, 1800000002000, '{"outcome":"unannounced","summary":"write a.txt","taskId":"task-ad7a2e53bd65"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/approval-requested', 23, 1800000002000, '{"approvalId":"ask-280d60ba4a22","taskId":"task-ad7a2e53bd65","call":{"id":"c","name":"edit","summary":"write a.txt","detail":"+a"}}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 24, 1800000002000, '{"utteranceId":"say-c63038d596d9","role":"assistant","kind":"prompt","taskId":"task-ad7a2e53bd65","about":"ask-280d60ba4a22"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 25, 1800000002000, '{"utteranceId":"say-c63038d596d9","sentences":["May I write a.txt?"]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 26, 1800000002000, '{"utteranceId":"say-c63038d596d9","sentence":0}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 27, 1800000002000, '{"utteranceId":"say-c63038d596d9","role":"assistant","text":"May I write a.txt?","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 28, 1800000002000, '{"utteranceId":"hear-cb2454779404","role":"user","via":"spoken"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 29, 1800000002000, '{"utteranceId":"hear-cb2454779404","role":"user","text":"Always.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/routed', 30, 1800000002000, '{"action":"approve","source":"control","reason":"the phrase ''always'' in state approval","standing":true,"utteranceId":"hear-cb2454779404"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/approval-decided', 31, 1800000002000, '{"approvalId":"ask-280d60ba4a22","outcome":"always","question":"say-c63038d596d9","answer":"hear-cb2454779404"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 32, 1800000002000, '{"utteranceId":"say-d8ebd5d31bc9","role":"assistant","kind":"acknowledgement"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 33, 1800000002000, '{"utteranceId":"say-d8ebd5d31bc9","sentences":["Going ahead.","I won''t ask about edit again in this conversation."]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/turn-timed', 34, 1800000002000, '{"utteranceId":"hear-cb2454779404","speechEnd":1800000002000,"transcript":1800000002000,"decision":1800000002000,"audioSent":1800000002000,"audioPlayed":1800000002000}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 35, 1800000002000, '{"utteranceId":"say-d8ebd5d31bc9","sentence":0}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 36, 1800000002000, '{"utteranceId":"say-d8ebd5d31bc9","sentence":1}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 37, 1800000002000, '{"utteranceId":"say-d8ebd5d31bc9","role":"assistant","text":"Going ahead. I won''t ask about edit again in this conversation.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 38, 1800000002000, '{"utteranceId":"hear-f3f5bffbd019","role":"user","via":"typed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 39, 1800000002000, '{"utteranceId":"hear-f3f5bffbd019","role":"user","text":"Also check the docs.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/routed', 40, 1800000002000, '{"action":"update","source":"local","reason":"an instruction about the project","taskId":"task-ad7a2e53bd65","utteranceId":"hear-f3f5bffbd019"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-updated', 41, 1800000002000, '{"taskId":"task-ad7a2e53bd65","message":"Also check the docs."}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 42, 1800000002000, '{"utteranceId":"say-8b8667db6c41","role":"assistant","kind":"acknowledgement"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 43, 1800000002000, '{"utteranceId":"say-8b8667db6c41","sentences":["Got it."]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/turn-timed', 44, 1800000002000, '{"utteranceId":"hear-f3f5bffbd019","speechEnd":1800000002000,"transcript":1800000002000,"decision":1800000002000,"audioSent":1800000002000,"audioPlayed":1800000002000}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 45, 1800000002000, '{"utteranceId":"say-8b8667db6c41","sentence":0}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 46, 1800000002000, '{"utteranceId":"say-8b8667db6c41","role":"assistant","text":"Got it.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-observation', 47, 1800000002000, '{"taskId":"task-ad7a2e53bd65","status":"completed","type":"result","detail":"41 tests passed. 2 failed.","utteranceId":"say-99351293c335"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 48, 1800000002000, '{"utteranceId":"say-99351293c335","role":"assistant","kind":"report","taskId":"task-ad7a2e53bd65"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 49, 1800000002000, '{"utteranceId":"say-99351293c335","sentences":["41 tests passed.","2 failed."]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 50, 1800000002000, '{"utteranceId":"say-99351293c335","sentence":0}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 51, 1800000002000, '{"utteranceId":"say-99351293c335","role":"assistant","text":"41 tests passed.","state":"interrupted","reason":"barge-in","unheard":"2 failed."}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 52, 1800000002000, '{"utteranceId":"hear-a8a57a08e7e7","role":"user","via":"spoken"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 53, 1800000002000, '{"utteranceId":"hear-a8a57a08e7e7","role":"user","text":"Be quiet.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/routed', 54, 1800000002000, '{"action":"hush","source":"control","reason":"the phrase ''hush'' in state idle","utteranceId":"hear-a8a57a08e7e7"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-shelved', 55, 1800000002000, '{"utteranceId":"say-99351293c335","reason":"hushed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/turn-timed', 56, 1800000002000, '{"utteranceId":"hear-a8a57a08e7e7","speechEnd":1800000002000,"transcript":1800000002000,"decision":1800000002000}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 57, 1800000002000, '{"utteranceId":"hear-3ece334db578","role":"user","via":"typed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 58, 1800000002000, '{"utteranceId":"hear-3ece334db578","role":"user","text":"go on","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/routed', 59, 1800000002000, '{"action":"resume","source":"control","reason":"the phrase ''resume'' in state idle","utteranceId":"hear-3ece334db578"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 60, 1800000002000, '{"utteranceId":"say-c79482ff513b","role":"assistant","kind":"report","taskId":"task-ad7a2e53bd65","resumes":"say-99351293c335","firstSentence":1}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/turn-timed', 61, 1800000002000, '{"utteranceId":"hear-3ece334db578","speechEnd":1800000002000,"transcript":1800000002000,"decision":1800000002000,"audioSent":1800000002000,"audioPlayed":1800000002000}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 62, 1800000002000, '{"utteranceId":"say-c79482ff513b","sentence":1}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 63, 1800000002000, '{"utteranceId":"say-c79482ff513b","role":"assistant","text":"2 failed.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 64, 1800000002000, '{"utteranceId":"hear-4461872f5c90","role":"user","via":"typed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 65, 1800000002000, '{"utteranceId":"hear-4461872f5c90","role":"user","text":"always ask me","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/routed', 66, 1800000002000, '{"action":"deny","source":"control","reason":"the phrase ''revoke'' in state idle","standing":true,"utteranceId":"hear-4461872f5c90"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/approvals-revoked', 67, 1800000002000, '{}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 68, 1800000002000, '{"utteranceId":"say-7b3ecdb1ca6d","role":"assistant","kind":"reply"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 69, 1800000002000, '{"utteranceId":"say-7b3ecdb1ca6d","sentences":["Okay, I''ll ask every time."]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/turn-timed', 70, 1800000002000, '{"utteranceId":"hear-4461872f5c90","speechEnd":1800000002000,"transcript":1800000002000,"decision":1800000002000,"audioSent":1800000002000,"audioPlayed":1800000002000}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/sentence-heard', 71, 1800000002000, '{"utteranceId":"say-7b3ecdb1ca6d","sentence":0}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-end', 72, 1800000002000, '{"utteranceId":"say-7b3ecdb1ca6d","role":"assistant","text":"Okay, I''ll ask every time.","state":"completed"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-delegated', 73, 1800000002000, '{"taskId":"task-e60fc9230adb","taskSessionId":"work-db375ed4fe64","input":"Merge it.","title":"Merge it"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-observation', 74, 1800000002000, '{"taskId":"task-e60fc9230adb","status":"queued"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/call-answered', 75, 1800000002000, '{"callId":"call-1","taskId":"task-e60fc9230adb"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-observation', 76, 1800000002000, '{"taskId":"task-e60fc9230adb","status":"running"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/task-observation', 77, 1800000002000, '{"taskId":"task-e60fc9230adb","status":"waiting-user","type":"question","detail":"Which branch?","utteranceId":"say-fbc24984bb98"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-start', 78, 1800000002000, '{"utteranceId":"say-fbc24984bb98","role":"assistant","kind":"report","taskId":"task-e60fc9230adb"}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/utterance-text', 79, 1800000002000, '{"utteranceId":"say-fbc24984bb98","sentences":["Which branch?"]}', false);
INSERT INTO host_shim.events VALUES ('talk', 'voice/draft', 80, 1800000002000, '{"text":"The ma"}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'agent/inbox/queued', 0, 1800000001700, '{"message":{"id":"msg-da25cb4b87dd","text":"<realtime_delegation>\n  <delegation_id>task-ad7a2e53bd65</delegation_id>\n  <input>Run the marzipan tests.</input>\n</realtime_delegation>","plain":"Run the marzipan tests.","files":[{"digest":"2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824","name":"notes.txt","mediaType":"text/plain","size":5}]}}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'turn/start', 1, 1800000001700, '{"turn":0}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'agent/inbox/claimed', 2, 1800000001700, '{"messageId":"msg-da25cb4b87dd","turn":0}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'tool/call', 3, 1800000002000, '{"turn":0,"call":{"id":"26a72d93a7184287a2829318d0f25949","name":"send_voice_message","summary":"use send_voice_message","detail":"{\"type\": \"progress\", \"detail\": \"Running them.\"}","acts":false}}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'tool/result', 4, 1800000002000, '{"turn":0,"callId":"26a72d93a7184287a2829318d0f25949","output":"{\"message_id\": \"say-daa21f75c2bd\", \"delivery\": \"queued\"}"}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'agent/inbox/queued', 5, 1800000002000, '{"message":{"id":"msg-9dd4ed542bf3","text":"<realtime_delegation_update>\n  <delegation_id>task-ad7a2e53bd65</delegation_id>\n  <message>Also check the docs.</message>\n</realtime_delegation_update>","plain":"Also check the docs."}}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'agent/inbox/claimed', 6, 1800000002000, '{"messageId":"msg-9dd4ed542bf3","turn":0}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'tool/call', 7, 1800000002000, '{"turn":0,"call":{"id":"f5af8c7c26bd4e74b6d014cb5b311095","name":"send_voice_message","summary":"use send_voice_message","detail":"{\"type\": \"result\", \"detail\": \"41 tests passed. 2 failed.\"}","acts":false}}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'tool/result', 8, 1800000002000, '{"turn":0,"callId":"f5af8c7c26bd4e74b6d014cb5b311095","output":"{\"message_id\": \"say-99351293c335\", \"delivery\": \"held_until_turn_end\"}"}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'turn/end', 9, 1800000002000, '{"turn":0,"reason":"completed"}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'agent/inbox/queued', 10, 1800000002000, '{"message":{"id":"msg-24dcdd789c77","text":"<realtime_delegation>\n  <delegation_id>task-e60fc9230adb</delegation_id>\n  <input>Merge it.</input>\n</realtime_delegation>","plain":"Merge it."}}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'turn/start', 11, 1800000002000, '{"turn":1}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'agent/inbox/claimed', 12, 1800000002000, '{"messageId":"msg-24dcdd789c77","turn":1}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'tool/call', 13, 1800000002000, '{"turn":1,"call":{"id":"950857bf88db452cb169a1fdb1a29e27","name":"send_voice_message","summary":"use send_voice_message","detail":"{\"type\": \"question\", \"detail\": \"Which branch?\"}","acts":false}}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'tool/result', 14, 1800000002000, '{"turn":1,"callId":"950857bf88db452cb169a1fdb1a29e27","output":"{\"message_id\": \"say-fbc24984bb98\", \"delivery\": \"queued\"}"}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'assistant/message', 15, 1800000002000, '{"turn":1,"text":"Waiting."}', false);
INSERT INTO host_shim.events VALUES ('work-db375ed4fe64', 'turn/end', 16, 1800000002000, '{"turn":1,"reason":"completed"}', false);
INSERT INTO host_shim.files VALUES ('talk', '2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824', '\x68656c6c6f');
INSERT INTO host_shim.files VALUES ('talk', '579b098c4562b44a219bff22e5051800a0eb2d0fecee1bc57e924242a67691b6', '\x524946466400000057415645666d74201000000001000100803e0000007d000002001000646174614000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO host_shim.files VALUES ('work-db375ed4fe64', '2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824', '\x68656c6c6f');
INSERT INTO host_shim.format VALUES (1);
INSERT INTO host_shim.sessions VALUES ('talk', '/bills', NULL, 1800000000000, 1800000002000, 81, 'Run the marzipan tests.', 'Marzipan 杏仁糖', true, NULL, NULL);
INSERT INTO host_shim.sessions VALUES ('work-db375ed4fe64', '/bills', 'talk', 1800000001700, 1800000002000, 17, 'Run the marzipan tests.', '', false, NULL, NULL);
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (1, 'talk', 1, 1800000000000, '''marzipan'' ''仁'' ''仁糖'' ''杏'' ''杏仁'' ''糖''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (2, 'talk', 3, 1800000000000, '''marzipan'' ''run'' ''test'' ''the''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (3, 'talk', 11, 1800000000000, '''it'' ''on''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (4, 'talk', 14, 1800000001700, '''marzipan'' ''run'' ''test'' ''the''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (5, 'talk', 17, 1800000002000, '''run'' ''them''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (6, 'talk', 21, 1800000002000, '''run'' ''them''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (7, 'talk', 27, 1800000002000, '''a'' ''i'' ''may'' ''txt'' ''write''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (8, 'talk', 29, 1800000002000, '''alway''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (9, 'talk', 37, 1800000002000, '''about'' ''again'' ''ahead'' ''ask'' ''convers'' ''edit'' ''go'' ''i'' ''in'' ''t'' ''this'' ''won''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (10, 'talk', 39, 1800000002000, '''also'' ''check'' ''doc'' ''the''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (11, 'talk', 46, 1800000002000, '''got'' ''it''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (12, 'talk', 47, 1800000002000, '''2'' ''41'' ''fail'' ''pass'' ''test''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (13, 'talk', 51, 1800000002000, '''41'' ''pass'' ''test''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (14, 'talk', 53, 1800000002000, '''be'' ''quiet''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (15, 'talk', 58, 1800000002000, '''go'' ''on''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (16, 'talk', 63, 1800000002000, '''2'' ''fail''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (17, 'talk', 65, 1800000002000, '''alway'' ''ask'' ''me''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (18, 'talk', 72, 1800000002000, '''ask'' ''everi'' ''i'' ''ll'' ''okay'' ''time''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (19, 'talk', 73, 1800000002000, '''it'' ''merg''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (20, 'talk', 77, 1800000002000, '''branch'' ''which''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (21, 'work-db375ed4fe64', 0, 1800000001700, '''marzipan'' ''run'' ''test'' ''the''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (22, 'work-db375ed4fe64', 5, 1800000002000, '''also'' ''check'' ''doc'' ''the''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (23, 'work-db375ed4fe64', 10, 1800000002000, '''it'' ''merg''');
INSERT INTO host_shim.terms OVERRIDING SYSTEM VALUE VALUES (24, 'work-db375ed4fe64', 15, 1800000002000, '''wait''');
SELECT pg_catalog.setval('host_shim.terms_key_seq', 24, true);
ALTER TABLE ONLY host_shim.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (session, seq);
ALTER TABLE ONLY host_shim.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (session, digest);
ALTER TABLE ONLY host_shim.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY host_shim.terms
    ADD CONSTRAINT terms_pkey PRIMARY KEY (key);
CREATE INDEX children ON host_shim.sessions USING btree (parent) WHERE (parent IS NOT NULL);
CREATE INDEX latest ON host_shim.sessions USING btree (updated, id) WHERE (parent IS NULL);
CREATE INDEX latest_here ON host_shim.sessions USING btree (workspace, updated, id) WHERE (parent IS NULL);
CREATE INDEX latest_starred ON host_shim.sessions USING btree (updated, id) WHERE ((parent IS NULL) AND starred);
CREATE INDEX search ON host_shim.terms USING gin (terms) WITH (fastupdate=off);
CREATE INDEX terms_of_session ON host_shim.terms USING btree (session);
