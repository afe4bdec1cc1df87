-- name: Draft :one
SELECT body FROM drafts WHERE user_id = ? AND project = ?;

-- name: DraftedProjects :many
SELECT project FROM drafts WHERE user_id = ?;

-- name: PutDraft :exec
INSERT OR REPLACE INTO drafts (user_id, project, body) VALUES (?, ?, ?);

-- name: DeleteDraft :exec
DELETE FROM drafts WHERE user_id = ? AND project = ?;

-- name: Proposals :many
SELECT * FROM proposals ORDER BY id;

-- name: AddProposal :exec
INSERT INTO proposals (project, category, name, tool, decision, reason, author, created) VALUES (?, ?, ?, ?, ?, ?, ?, ?);

-- name: DeclineProposal :exec
UPDATE proposals SET declined = ? WHERE id = ?;

-- name: DeleteProposal :exec
DELETE FROM proposals WHERE id = ?;

-- name: ForgetDeclinedProposals :exec
DELETE FROM proposals WHERE declined > 0 AND declined < ?;
