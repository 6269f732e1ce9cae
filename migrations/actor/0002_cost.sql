CREATE TABLE `__new_spending` (
	`day` text NOT NULL,
	`model` text NOT NULL,
	`cause` text NOT NULL,
	`payer` text NOT NULL,
	`input` integer NOT NULL,
	`cached` integer NOT NULL,
	`cache_written` integer NOT NULL,
	`output` integer NOT NULL,
	`tokens` integer NOT NULL,
	`calls` integer NOT NULL,
	`estimated` integer NOT NULL,
	`cost` real NOT NULL,
	`unpriced` integer NOT NULL,
	PRIMARY KEY(`day`, `model`, `cause`, `payer`)
) WITHOUT ROWID;
--> statement-breakpoint
-- A row could hold both payers' calls, and said only how many tokens were the user's. It is split in that proportion.
WITH `split` AS (
	SELECT *,
		coalesce(`own_key` * `input` / (`input` + `output`), 0) AS `own_input`,
		coalesce(`own_key` * `calls` / (`input` + `output`), 0) AS `own_calls`,
		coalesce(`own_key` * `estimated` / (`input` + `output`), 0) AS `own_estimated`
	FROM `spending`
)
INSERT INTO `__new_spending`
SELECT `day`, `model`, `cause`, 'user', `own_input`, 0, 0, `own_key` - `own_input`, `own_key`, `own_calls`, `own_estimated`, 0, `own_calls`
FROM `split` WHERE `own_key` > 0
UNION ALL
SELECT `day`, `model`, `cause`, 'operator', `input` - `own_input`, 0, 0, `output` - `own_key` + `own_input`, `input` + `output` - `own_key`, `calls` - `own_calls`, `estimated` - `own_estimated`, 0, `calls` - `own_calls`
FROM `split` WHERE `own_key` <= 0 OR `own_key` < `input` + `output`;--> statement-breakpoint
DROP TABLE `spending`;--> statement-breakpoint
ALTER TABLE `__new_spending` RENAME TO `spending`;
