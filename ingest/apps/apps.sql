-- name: labelled
SELECT executable, name,
       executable >= (SELECT coalesce(max(id), 0) FROM executable)
       AND name >= (SELECT coalesce(max(id), 0) FROM name)
FROM labelled WHERE patterns = ?1;

-- name: mark
REPLACE INTO labelled (id, patterns, executable, name)
VALUES (1, ?1, (SELECT coalesce(max(id), 0) FROM executable),
        (SELECT coalesce(max(id), 0) FROM name));

-- name: executables
SELECT id, path, script FROM executable WHERE id > ?1;

-- name: label_executable
UPDATE executable SET app = ?2, field = ?3, identified = ?4
WHERE id = ?1 AND (app, field, identified) IS NOT (?2, ?3, ?4);

-- name: names
SELECT id, text FROM name WHERE id > ?1;

-- name: forget_projects
DELETE FROM project_field WHERE project > ?1;

-- name: label_project
INSERT INTO project_field (project, field) VALUES (?1, ?2);

-- name: count
SELECT count(*), total(identified) FROM executable;
