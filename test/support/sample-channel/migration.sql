CREATE TABLE `sample_groups` (
	`key` integer PRIMARY KEY NOT NULL,
	`room` text NOT NULL,
	`chat` text NOT NULL,
	`title` text NOT NULL,
	`host` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `sample_groups_room_unique` ON `sample_groups` (`room`);--> statement-breakpoint
CREATE TABLE `sample_pending` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`asking` text NOT NULL,
	`at` integer NOT NULL
);
