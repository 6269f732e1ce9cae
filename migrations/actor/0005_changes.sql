CREATE TABLE `changes` (
	`id` text PRIMARY KEY NOT NULL,
	`run` text NOT NULL,
	`number` integer NOT NULL,
	`conversation` integer NOT NULL,
	`scope` text NOT NULL,
	`kind` text NOT NULL,
	`ref` text NOT NULL,
	`text` text NOT NULL,
	`before` text,
	`after` text NOT NULL,
	`state` text NOT NULL,
	`at` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `changes_by_run` ON `changes` (`run`);