from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0012_projects")]

    operations = [
        migrations.AddField(
            model_name="study",
            name="made_from",
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
