CREATE TABLE `guest_storage` (
	`guest` text NOT NULL,
	`scope` text NOT NULL,
	`bytes` integer NOT NULL,
	PRIMARY KEY(`guest`, `scope`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `guest_tokens` (
	`guest` text PRIMARY KEY NOT NULL,
	`day` text NOT NULL,
	`tokens` integer NOT NULL
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `idempotency_keys` (
	`seq` integer PRIMARY KEY NOT NULL,
	`key_hash` text NOT NULL,
	`request` text,
	`answer` text,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `idempotency_keys_key_hash_unique` ON `idempotency_keys` (`key_hash`);--> statement-breakpoint
CREATE INDEX `idempotency_keys_by_time` ON `idempotency_keys` (`at`);--> statement-breakpoint
ALTER TABLE `job_runs` ADD `postponed` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `schedules` ADD `held` integer DEFAULT false NOT NULL;