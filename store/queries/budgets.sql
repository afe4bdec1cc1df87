-- name: BudgetTally :one
SELECT * FROM budget_tallies WHERE budget = ? AND ends = ?;

-- name: AddToBudgetTally :exec
INSERT INTO budget_tallies (budget, ends, spent, observed, held) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (budget, ends) DO UPDATE SET
  spent = min(spent + excluded.spent, 2000000000000000000),
  observed = min(observed + excluded.observed, 2000000000000000000),
  held = held + excluded.held;

-- name: UnindexedReservations :many
SELECT body FROM journal
WHERE id > (SELECT id FROM journal_progress) AND +host = CAST(sqlc.arg(host) AS TEXT) AND instr(body, '"reservation":') > 0;

-- name: PutBudgetHold :exec
INSERT OR REPLACE INTO budget_holds (host, reservation, budget, ends, unit, amount, basis, time, name, event, watched)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: DeleteBudgetHold :exec
DELETE FROM budget_holds WHERE host = ? AND reservation = ? AND budget = ?;

-- name: HoldsOfReservation :many
SELECT * FROM budget_holds WHERE host = ? AND reservation = ?;

-- name: UnknownHolds :many
SELECT * FROM budget_holds
WHERE budget = sqlc.arg(budget) AND ends = sqlc.arg(ends) AND time <= sqlc.arg(seen) AND (watched = 0 OR time < sqlc.arg(started))
ORDER BY time DESC LIMIT sqlc.arg(most);

-- name: UnknownHold :many
SELECT * FROM budget_holds
WHERE budget = sqlc.arg(budget) AND reservation = sqlc.arg(reservation) AND (watched = 0 OR time < sqlc.arg(started)) LIMIT 1;

-- name: SumOfUnknownHolds :one
SELECT count(*) AS holds, CAST(coalesce(sum(amount), 0) AS INTEGER) AS amount
FROM budget_holds WHERE budget = sqlc.arg(budget) AND ends = sqlc.arg(ends) AND (watched = 0 OR time < sqlc.arg(started));

-- name: HeldEvents :many
SELECT event FROM budget_holds WHERE budget = ? AND event != 0;

-- name: ForgetBudgetTallies :exec
DELETE FROM budget_tallies WHERE ends > 0 AND ends < sqlc.arg(ended);

-- name: ForgetBudgetHolds :exec
DELETE FROM budget_holds WHERE ends > 0 AND ends < sqlc.arg(ended);
