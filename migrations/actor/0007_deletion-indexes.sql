CREATE TABLE `client_forgotten` (
	`hash` integer PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE INDEX `steps_quoting` ON `steps` (`run`) WHERE (instr(step, '(said_') OR step GLOB '*m_[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*');--> statement-breakpoint
CREATE INDEX `messages_unindexed` ON `messages` (`seq`) WHERE text != '' AND (role NOT IN ('user', 'assistant') OR id GLOB 'openai_*');--> statement-breakpoint
CREATE INDEX `messages_citing` ON `messages` (`drew_on`) WHERE drew_on IS NOT NULL;--> statement-breakpoint
CREATE INDEX `messages_posted` ON `messages` (`run`) WHERE job IS NOT NULL;--> statement-breakpoint
CREATE INDEX `messages_with_files` ON `messages` (`attachments`) WHERE attachments IS NOT NULL;