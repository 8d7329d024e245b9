-- A dot is whichever folder the agent was in, and names none. As in readers/projects.py.
create temp macro without_dots(path) as
if(
    regexp_full_match(path, '[./\\]*\.[./\\]*'),
    'unknown',
    regexp_replace(path, '([/\\]\.)+([/\\]|$)', '\2', 'g')
);

update directories set project = without_dots(project), folder = without_dots(folder);

drop macro without_dots;
